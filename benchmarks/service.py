"""The service's latency, and ten clients for a minute during edits, beside a fresh process.

python benchmarks/service.py TRACKER SCRATCH
"""

import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from harness import PROGRAM, Case, Project, compare, read_tickets

CLIENTS, SECONDS, EDIT_EVERY = 10, 60, 2


def ask(address: str, tickets: list[dict], seed: int, seconds: float) -> list[tuple[str, float, int]]:
    """Random tickets and their titles in turn: the route, milliseconds and status of each request."""
    rng, results, end = random.Random(seed), [], time.monotonic() + seconds
    with httpx.Client(base_url=address, timeout=30, trust_env=False) as client:
        while time.monotonic() < end:
            ticket = rng.choice(tickets)
            for route, path, query in (("related", f"/{ticket['id']}", {}), ("search", "", {"q": ticket["title"]})):
                response = client.get(f"/api/{route}{path}", params=query)
                results.append((route, response.elapsed.total_seconds() * 1000, response.status_code))
    return results


def report(title: str, results: list[tuple[str, float, int]]) -> None:
    print(f"{title}: {len(results):,} requests, {sum(status != 200 for *_, status in results)} errors")
    for route in ("related", "search"):
        cuts = statistics.quantiles([taken for name, taken, _ in results if name == route], n=20)
        print(f"  {route:8} median {cuts[9]:6.1f} ms, 95th percentile {cuts[18]:6.1f} ms")


def main() -> None:
    project = Project(Path(sys.argv[2]), read_tickets(Path(sys.argv[1])))
    project.run("index")
    fresh = [
        Case("related", [PROGRAM, project.claimed]),
        Case("search", [PROGRAM, "search", "how errors are reported"]),
    ]
    compare(fresh, project.root, 7)
    with subprocess.Popen(
        [PROGRAM, "serve", "--port", "0"], cwd=project.root, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[2]
            ask(address, project.tickets, 0, 2)
            report("one client", ask(address, project.tickets, 1, 10))
            with ThreadPoolExecutor(CLIENTS) as pool:
                clients = [pool.submit(ask, address, project.tickets, seed, SECONDS) for seed in range(CLIENTS)]
                while not all(client.done() for client in clients):
                    project.claim_and_close()
                    time.sleep(EDIT_EVERY)
            report(f"{CLIENTS} clients during edits", [result for client in clients for result in client.result()])
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
