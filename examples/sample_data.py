"""Write the made-up files that the manual's examples read, into the folder that you name.

python examples/sample_data.py tutorial
"""

import json
import math
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

# The usual vibration in mm/s, and current in amperes.
PUMP_STATES = {"idle": (0.6, 0.8), "running": (2.5, 4.0), "blocked": (4.2, 5.2)}
# The swings a second, and how far each axis of the wrist swings, in thousandths of gravity.
GESTURES = {
    "rest": (0.3, (15, 15, 10)),
    "shake": (4.5, (500, 200, 150)),
    "stir": (1.6, (330, 330, 60)),
    "wave": (2.0, (450, 150, 120)),
}
SAMPLES_A_SECOND = 50
COUNTRIES = ("DE", "FR", "GB", "NL", "PL", "US")
NOTES = {
    "ok": ("leave it with the neighbour", "ring the bell twice", "a gift for my mother", "thanks"),
    "fraud": ("urgent, ship it today", "no signature needed", "use the parcel locker", "thanks"),
}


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


def fan_rows(faults: list[str], random: Random) -> str:
    """The current and the air flow follow the speed, unless the filter is clogged."""
    lines = ["speed,current,flow,vibration"]
    for fault in faults:
        load = random.uniform(0.5, 1)
        flow = 900 * load * (0.75 if fault == "clogged" else 1) + random.gauss(0, 15)
        vibration = random.gauss(4 if fault == "knock" else 1.5, 0.2)
        current = 3 * load + random.gauss(0, 0.05)
        lines.append(f"{2000 * load:.0f},{current:.2f},{flow:.0f},{vibration:.2f}")
    return "\n".join(lines) + "\n"


def fan_files(random: Random) -> dict[str, str]:
    faults = ["none"] * 900 + ["clogged"] * 100
    faults[1] = "knock"
    later = zip(fan_rows(faults, random).splitlines(), ["fault", *faults], strict=True)
    return {
        "fan.csv": fan_rows(["none"] * 3000, random),
        "fan-later.csv": "".join(f"{row},{fault}\n" for row, fault in later),
    }


def gas_rows(hours: range, random: Random) -> str:
    """A cheap sensor, whose reading also follows the weather, beside a reference in ppb."""
    lines = ["reading,temperature,humidity,ozone"]
    for hour in hours:
        day, spell = math.sin(2 * math.pi * (hour - 9) / 24), math.sin(hour / 70)
        ozone = (35 + 15 * day + 10 * spell) * random.lognormvariate(0, 0.2)
        temperature = 16 + 6 * day + 5 * math.sin(hour / 110) + random.gauss(0, 1)
        humidity = 60 - 12 * day + random.gauss(0, 8)
        reading = 200 + 6 * ozone * (1 + (temperature - 16) / 50) + 2 * humidity
        lines.append(f"{random.gauss(reading, 8):.0f},{temperature:.1f},{humidity:.0f},{ozone:.1f}")
    return "\n".join(lines) + "\n"


def gas_files(random: Random) -> dict[str, str]:
    return {
        "gas.csv": gas_rows(range(2000), random),
        "gas-later.csv": gas_rows(range(2000, 2500), random),
    }


def recording(gesture: str, samples: int, tilt: float, pace: float, random: Random) -> str:
    """An accelerometer on a wrist that is turned by ``tilt`` radians."""
    rate, swings = GESTURES[gesture]
    lines, phase, vigour = ["time,ax,ay,az"], random.uniform(0, 6), random.uniform(0.8, 1.2)
    for tick in range(samples):
        phase += 2 * math.pi * rate * pace / SAMPLES_A_SECOND * random.gauss(1, 0.3)
        x, y, z = (
            vigour * swing * math.sin(phase + axis * 1.2) + random.gauss(0, 60)
            for axis, swing in enumerate(swings)
        )
        x, y = x * math.cos(tilt) - y * math.sin(tilt), x * math.sin(tilt) + y * math.cos(tilt)
        lines.append(f"{tick / SAMPLES_A_SECOND:.2f},{round(x)},{round(y)},{round(z + 1000)}")
    return "\n".join(lines) + "\n"


def gesture_files(random: Random) -> dict[str, str]:
    """Ten people wear the band alike. The new one wears it turned, and moves faster."""
    people = {
        f"gestures/{{}}.{number:02}.csv": (1000, random.gauss(0, 0.15), random.gauss(1, 0.1))
        for number in range(1, 11)
    }
    people |= {"new-person/{}.csv": (512, 0.8, 1.5), "new-person-later/{}.csv": (1000, 0.8, 1.5)}
    return {
        name.format(gesture): recording(gesture, *person, random)
        for name, person in people.items()
        for gesture in GESTURES
    }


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


def with_note(event: dict[str, object], random: Random) -> dict[str, object]:
    """Fraudsters have their habits, but so have some honest customers."""
    habit = random.choice(list(NOTES)) if random.random() < 0.3 else event.get("outcome", "ok")
    note = f"{random.choice(NOTES[str(habit)])}, house number {random.randrange(1, 400)}"
    return {"id": event["id"], "note": note} | event


def logged(orders: list[dict[str, object]], day: int, random: Random) -> list[str]:
    """Each outcome is an event of its own, which comes up to an hour after its order."""
    events, midnight = [], datetime(2026, 3, day, tzinfo=UTC)
    for number, event in enumerate(orders):
        time = midnight + timedelta(seconds=16 * number)
        row = {"id": event["id"], "time": time.isoformat()} | event
        if outcome := row.pop("outcome", None):
            checked = time + timedelta(minutes=random.uniform(1, 60))
            events.append((checked, {"id": event["id"], "outcome": outcome}))
        events.append((time, row))
    return [json.dumps(event) + "\n" for _, event in sorted(events, key=lambda each: each[0])]


def shop_files(random: Random, further: Random) -> dict[str, str]:
    """Fraud moves to another country on Tuesday. On Wednesday a bug swaps the outcomes."""
    days = [(range(1, 5001), "NL", random), (range(5001, 10001), "US", random)]
    monday, tuesday, wednesday = (
        [with_note(order(number, country, draws), further) for number in numbers]
        for numbers, country, draws in [*days, (range(10001, 11001), "US", further)]
    )
    for event in (each for each in wednesday if "outcome" in each):
        event["outcome"] = "ok" if event["outcome"] == "fraud" else "fraud"
    logs = [logged(each, day, further) for day, each in enumerate([monday, tuesday, wednesday], 2)]
    logs[1][2000] = logs[1][2000][:40] + "\n"  # A sender crashed in mid-line.
    names = ("monday.jsonl", "tuesday.jsonl", "wednesday.jsonl")
    files = {name: "".join(lines) for name, lines in zip(names, logs, strict=True)}
    return files | {"checked.jsonl": "".join(json.dumps(each) + "\n" for each in monday)}


def write_samples(folder: Path) -> None:
    random = Random(1)
    shop = shop_files(random, Random(5))
    files = {
        "pump.csv": pump_rows([state for state in PUMP_STATES for _ in range(1000)], random),
        "pump-later.csv": pump_rows(random.choices(list(PUMP_STATES), k=1000), random),
    }
    files |= shop | gesture_files(Random(2)) | fan_files(Random(3)) | gas_files(Random(4))
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.read_bytes() != text.encode():
            sys.exit(f"{path} has other content. Name another folder.")
        path.write_bytes(text.encode())
    names = dict.fromkeys(name.partition("/")[0] for name in files)
    print(f"Wrote {', '.join(names)} in {folder}")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1] if len(sys.argv) > 1 else "tutorial"))
