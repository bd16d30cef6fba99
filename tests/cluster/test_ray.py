import subprocess
import sys

import pytest
from support import DRAGOMAN, assert_fails, cli
from support.endpoint import endpoint
from support.models import sentences
from support.server import wait_for

from dragoman.cluster.nodes import private_environment
from dragoman.cluster.shards import Shards
from dragoman.text.marked import Marked, Tag

# It prints its address, and kills its second node's processes when it reads a line.
TWO_NODES = """
from ray.cluster_utils import Cluster
options = {"num_cpus": 1, "object_store_memory": 100 << 20}
cluster = Cluster(True, head_node_args={"include_dashboard": False, **options})
second = cluster.add_node(**options)
cluster.wait_for_nodes()
print(cluster.address, flush=True)
try:
    input()
    cluster.remove_node(second, allow_graceful=False)
    print("killed", flush=True)
    input()
finally:
    cluster.shutdown()
"""


@pytest.mark.slow
def test_lines_on_a_local_cluster_equal_a_plain_run(toy, home):
    text = "\n".join(["", *sentences(50), "a <b>dog</b>\r"]).encode()
    plain, spread = (cli("translate", "-m", toy, *f, "--json", stdin=text) for f in ([], ["--ray"]))
    assert spread.stdout == plain.stdout != "", spread.stderr
    assert not (home / "shards").exists()
    assert_fails(cli("translate", "-m", toy, "--context", 1, "--ray"), 2, "--context")


@pytest.mark.slow
def test_the_second_opinion_on_a_cluster_equals_a_plain_run(toy, random_encoder):
    command, text = ["translate", "-m", toy, "--check", "--json"], "\n".join(sentences(20)).encode()
    plain, spread = (cli(*command, *flags, stdin=text) for flags in ([], ["--ray"]))
    assert spread.stdout == plain.stdout and '"risk"' in plain.stdout, spread.stderr


def test_an_endpoint_is_asked_from_this_machine():
    with endpoint({"It rains.": "Es regnet."}) as mock:
        result = cli("translate", "-m", mock.model, "--ray", stdin=b"It rains.\n")
    assert result.stdout == "Es regnet.\n" and "1 request" in result.stderr


@pytest.mark.slow
def test_an_escalation_on_a_cluster_equals_a_plain_run(toy, random_encoder, tmp_path):
    (tmp_path / "a.txt").write_text("\n\n".join(sentences(20)))
    with endpoint(lambda request: request.text.upper()) as mock:
        for name, flags in {"plain.txt": [], "spread.txt": ["--ray"]}.items():
            files = ["-i", tmp_path / "a.txt", "-o", tmp_path / name, "--from", "en", "--to", "de"]
            result = cli("translate", "-m", toy, "--escalate", mock.model, *files, *flags)
            assert "escalated" in result.stderr
    assert (tmp_path / "plain.txt").read_text() == (tmp_path / "spread.txt").read_text()
    assert mock.requests


def test_shards_keep_their_order_and_only_their_own_results(tmp_path):
    def shards(recipe):
        made = Shards(tmp_path, recipe)
        made.add(texts)
        made.close()
        return made

    texts = [*sentences(2000), Marked("a dog", (Tag(2, 5, -1),))]
    first = shards(b"beam 4")
    first.finish(first.names[1], b"[]")
    assert list(first.texts()) == texts and len(first.names) == 3
    assert shards(b"beam 4").unfinished() == first.names[::2]
    assert len(shards(b"beam 1").unfinished()) == 3


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.slow
def test_a_folder_on_two_nodes_survives_a_dead_node_and_a_dead_driver(toy, tmp_path):
    (source := tmp_path / "in" / "sub").mkdir(parents=True)
    for seed in range(6):
        (source / f"{seed}.md").write_text("\n\n".join(f"*A* {s}" for s in sentences(1400, seed)))
    (source / "bad.json").write_text("{")
    (source / "logo.png").write_bytes(b"\x89PNG")
    command = ["translate", "-m", str(toy), "--beam", "1", "-i", str(source.parent), "-o"]
    plain = cli(*command, tmp_path / "plain")

    def finished():
        return len(list(tmp_path.glob(".spread.shards/*.out")))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        private_environment(),
        subprocess.Popen([sys.executable, "-c", TWO_NODES], **pipes) as nodes,
    ):
        command += [str(tmp_path / "spread"), "--ray", nodes.stdout.readline().strip()]
        with subprocess.Popen([*DRAGOMAN, *command]) as driver:
            try:
                wait_for(lambda: finished() >= 2, 300)
                print(file=nodes.stdin, flush=True)
                assert nodes.stdout.readline() == "killed\n"
                before = finished()
                wait_for(lambda: finished() >= before + 2, 300)
            finally:
                driver.kill()
        done = finished()
        spread = cli(*command)
    assert f"{done} of " in spread.stderr and "finished already" in spread.stderr
    assert spread.returncode == plain.returncode == 2 and spread.stderr.endswith(plain.stderr)
    assert files(tmp_path / "spread") == files(tmp_path / "plain")
