"""Prometheus metrics. No label holds anything that a client wrote."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self, **gauges: Callable[[], float]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "dragoman_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "dragoman_request_seconds", "Time to answer", ["route"], registry=registry
        )
        self.characters = Counter("dragoman_characters", "Characters taken in", registry=registry)
        for name, read in gauges.items():
            Gauge(f"dragoman_{name}", name.replace("_", " "), registry=registry).set_function(read)
