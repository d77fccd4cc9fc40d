"""A model behind a sensor feed that is stopped, killed and started again.

The sensor can replay from any reading, as a log or a message queue can. The model's `rows_read`
says from which, so no reading is learned twice and none is missed.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import rillet

READINGS = 3_000


def reading(number: int) -> str:
    """A pump that overheats under load. Every tenth reading has not been labelled."""
    noise = random.Random(number)
    load, heat = noise.random(), noise.gauss(60, 8)
    row = {"id": f"r{number}", "load": round(load, 3), "heat": round(heat, 1)}
    if number % 10 != 9:
        row["state"] = "fault" if heat + 20 * load > 78 else "ok"
    return json.dumps(row) + "\n"


def serve(model: Path, until: int, ending: str) -> None:
    """Feed readings one by one, each after the answer to the last, and then end the service."""
    start = rillet.load(model).rows_read if model.exists() else 0
    command = [sys.executable, "-m", "rillet", "learn", "-", "--model", str(model)]
    command += ["--target", "state", "--keep", "id", "--output", "jsonl"]
    command += ["--budget", "16KiB", "--checkpoint-every", "500"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as service:
        assert service.stdin
        assert service.stdout
        for number in range(start, until):
            service.stdin.write(reading(number))
            answer = json.loads(service.stdout.readline())
            assert answer["id"] == f"r{number}"
        if ending == "SIGTERM":
            service.terminate()
        elif ending == "kill -9":
            service.kill()
    print(f"{ending}: from {start} to {until}, saved {rillet.load(model).rows_read}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pump.rillet")
        serve(path, 1_234, "SIGTERM")
        serve(path, 2_345, "kill -9")
        serve(path, READINGS, "end of input")
        model = rillet.load(path)
    print(f"learned: {model.rows_learned}")
    print(f"hot and busy: {model.predict_one({'load': 0.9, 'heat': 75})}")


if __name__ == "__main__":
    main()
