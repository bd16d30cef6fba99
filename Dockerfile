FROM python:3.12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make
COPY . /source
RUN python -m venv /opt/dragoman && /opt/dragoman/bin/pip install --no-cache-dir "/source[serve,pdf,speech]"

FROM python:3.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends fonts-liberation fonts-noto-core \
  && rm -r /var/lib/apt/lists
COPY --from=build /opt/dragoman /opt/dragoman
RUN useradd --create-home dragoman && install -d -o dragoman /data
USER dragoman
ENV PATH=/opt/dragoman/bin:$PATH DRAGOMAN_HOME=/data DRAGOMAN_HOST=0.0.0.0
VOLUME /data
EXPOSE 5000
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
ENTRYPOINT ["dragoman"]
CMD ["serve"]
