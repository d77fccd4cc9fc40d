"""A rillet model as the last step of a River pipeline. Needs: pip install 'rillet[river]'"""

import random
from collections.abc import Iterator
from typing import Any

from river import compose, evaluate, metrics, preprocessing

import rillet
from rillet.compat import as_river

MINUTES_PER_KM = {"van": 1.5, "bike": 4.0, "drone": 0.7}


def deliveries(count: int) -> Iterator[tuple[dict[Any, Any], str]]:
    """Drones join the fleet halfway, which gives the one-hot encoder a new key."""
    draw = random.Random(1)
    for number in range(count):
        vehicle = draw.choice(["van", "bike"] if number < count // 2 else list(MINUTES_PER_KM))
        km = draw.uniform(1, 20)
        minutes = km * MINUTES_PER_KM[vehicle] + draw.gauss(0, 2)
        yield {"vehicle": vehicle, "km": km}, "late" if minutes > 20 else "on time"


def main() -> None:
    model = rillet.Braid(budget="32KiB")
    flags = compose.Select("vehicle") | preprocessing.OneHotEncoder()
    pipeline = compose.TransformerUnion(compose.Select("km"), flags) | as_river(model)

    accuracy = evaluate.progressive_val_score(deliveries(4_000), pipeline, metrics.Accuracy())

    print(f"accuracy: {accuracy.get():.3f}")
    print(f"peak bytes: {model.resource_usage().peak_bytes}")
    for vehicle in MINUTES_PER_KM:
        print(f"18 km by {vehicle}: {pipeline.predict_one({'vehicle': vehicle, 'km': 18})}")


if __name__ == "__main__":
    main()
