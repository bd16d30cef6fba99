"""Records the requests of a command, and replays answers to them that were made elsewhere.

Give the command after `--`, with {model} in place of the endpoint. Each request that has no answer
yet is written to FOLDER/open.jsonl, with its `id` and its `messages`. Have a model answer them into
any FOLDER/answers*.jsonl, as `id` and `text`, and run again until none is open.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    files = sorted(args.folder.glob("answers*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    answers, unanswered = {row["id"]: row["text"] for row in rows}, {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            id = hashlib.sha256(json.dumps(messages).encode()).hexdigest()[:8]
            # The retry that follows our empty answer is no request of the real run.
            if id not in answers and {"role": "assistant", "content": "…"} not in messages:
                unanswered[id] = messages
            message = {"content": answers.get(id, " ")}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, *arguments: object) -> None:
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        tempfile.TemporaryDirectory() as home,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        model = f"http://127.0.0.1:{server.server_port}/v1#replayed"
        command = [part.replace("{model}", model) for part in args.command]
        environment = os.environ | {"DRAGOMAN_HOME": home}
        subprocess.run([sys.executable, "-m", "dragoman", *command], env=environment, check=False)
    args.folder.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"id": id, "messages": each}) + "\n" for id, each in unanswered.items())
    (args.folder / "open.jsonl").write_text("".join(lines))
    print(f"{len(unanswered)} requests are open")


if __name__ == "__main__":
    main()
