"""Write the made-up files that the manual's examples read, into the folder that you name.

python examples/sample_data.py tutorial
"""

import json
import sys
from pathlib import Path
from random import Random

# The usual vibration in mm/s, and current in amperes.
PUMP_STATES = {"idle": (0.6, 0.8), "running": (2.5, 4.0), "blocked": (4.2, 5.2)}
COUNTRIES = ("DE", "FR", "GB", "NL", "PL", "US")


def pump_rows(states: list[str], random: Random) -> str:
    """The pump works harder against a shut valve."""
    lines = ["vibration,current,valve,state"]
    for state in states:
        vibration, current = PUMP_STATES[state]
        valve = random.choice(["open", "shut"])
        load = random.gauss(1.2 if valve == "shut" else 1, 0.08)
        vibration *= load * random.gauss(1, 0.15)
        lines.append(f"{vibration:.2f},{current * load:.2f},{valve},{state}")
    return "\n".join(lines) + "\n"


def order(number: int, risky_country: str, random: Random) -> dict[str, object]:
    """Fraud is likely on a new account, if the order is large or from the risky country."""
    amount, days = round(random.lognormvariate(4, 1), 2), int(random.expovariate(1 / 120))
    country = random.choice(COUNTRIES)
    is_risky = days < 60 and (amount > 150 or country == risky_country)
    event = {
        "id": f"order-{number}",
        "amount": amount,
        "account": {"days": days, "country": country},
        "device": random.choice(["phone", "phone", "desktop", None]),
        "outcome": "fraud" if random.random() < (0.9 if is_risky else 0.01) else "ok",
    }
    if random.random() < 0.2:  # Nobody ever checked this one.
        del event["outcome"]
    return event


def orders(numbers: range, risky_country: str, random: Random) -> list[str]:
    return [json.dumps(order(number, risky_country, random)) + "\n" for number in numbers]


def write_samples(folder: Path) -> None:
    random = Random(1)
    monday, tuesday = orders(range(1, 5001), "NL", random), orders(range(5001, 10001), "US", random)
    tuesday[2000] = tuesday[2000][:40] + "\n"  # A sender crashed in mid-line.
    files = {
        "pump.csv": pump_rows([state for state in PUMP_STATES for _ in range(1000)], random),
        "pump-later.csv": pump_rows(random.choices(list(PUMP_STATES), k=1000), random),
        "monday.jsonl": "".join(monday),
        "tuesday.jsonl": "".join(tuesday),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = folder / name
        if path.exists() and path.read_bytes() != text.encode():
            sys.exit(f"{path} has other content. Name another folder.")
        path.write_bytes(text.encode())
    print(f"Wrote {', '.join(files)} in {folder}")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1] if len(sys.argv) > 1 else "tutorial"))
