"""What is inside a model, in the user's names and units and as plain JSON values."""

from collections.abc import Hashable
from dataclasses import asdict
from itertools import count
from typing import TYPE_CHECKING, Any

from rillet._native.core import Core
from rillet.front_end import front_end_facts
from rillet.learners.anomaly import AnomalyDetector
from rillet.learners.trees import NaiveBayes
from rillet.limits import WARM_UP_ROWS
from rillet.model.metadata import columns_dict
from rillet.model.model import Model, runner_of
from rillet.model.vocabulary import Vocabulary
from rillet.rows.cells import is_plain

if TYPE_CHECKING:
    from rillet._native.core import Node


def describe_model(model: Model) -> dict[str, Any]:
    """The facts that ``rillet inspect`` shows. Linear in the size of the model."""
    runner = runner_of(model)
    with runner.lock:
        state = runner.state
        core, vocabulary = (state.engine, state.vocabulary) if state else (None, None)
        # Naive Bayes is stored as a leaf, but its majority class says nothing of what it predicts.
        nodes = core.nodes() if isinstance(core, Core) and not isinstance(model, NaiveBayes) else []
        front_end = vocabulary.schema.front_end if vocabulary else None
        return {
            "learner": model.name,
            "task": model.task,
            "options": model.options,
            **(_alarm(model) if isinstance(model, AnomalyDetector) else {}),
            "seed": model.seed,
            "on_full": model.on_full,
            "rows_learned": model.rows_learned,
            "rows_read": model.rows_read,
            "rows_refused": model.rows_refused,
            **asdict(model.resource_usage()),
            "parts": (core.parts() if core else {})
            | ({"front end": front_end.nbytes} if front_end else {}),
            "front_end": front_end and front_end_facts(front_end),
            "frozen": model.frozen,
            "exhausted_at_row": model.exhausted_at_row,
            "budget_events": list(map(asdict, model.budget_events)),
            "features": _features(vocabulary) if vocabulary else [],
            "spare_features": vocabulary.inputs - len(vocabulary.positions) if vocabulary else 0,
            "target": vocabulary.schema.target if vocabulary else None,
            "classes": list(map(_shown, model.classes)),
            "columns": runner.columns and columns_dict(runner.columns),
            "user_data": model.user_data,
            "tree": _tree(nodes, vocabulary) if vocabulary and nodes else None,
        }


def _alarm(model: AnomalyDetector) -> dict[str, Any]:
    return {
        "false_alarm_rate": model.options["false_alarm_rate"],
        "threshold": model.threshold,
        "warming_up": model.rows_learned < WARM_UP_ROWS,
        "ignored_features": model.ignored_features,
    }


def _shown(label: Hashable) -> Any:
    return label if is_plain(label) else str(label)


def _features(vocabulary: Vocabulary) -> list[dict[str, Any]]:
    return [
        {
            "name": feature.name,
            "kind": feature.kind,
            "categories": list(vocabulary.categories[j].codes)
            if j in vocabulary.categories
            else [],
        }
        for j, feature in enumerate(vocabulary.features())
    ]


def _tree(nodes: "list[Node]", vocabulary: Vocabulary) -> list[dict[str, Any]]:
    spare = (f"(spare {number})" for number in count(1))
    names = [name or next(spare) for name in vocabulary.position_names()]
    texts = {
        j: list(categories.codes)
        for j, categories in vocabulary.categories.items()
        if not vocabulary.is_recoded(j)
    }
    classes = list(map(_shown, vocabulary.labels.values()))

    def condition(node: "Node") -> dict[str, Any]:
        j = node["feature"]
        if j not in texts:
            return {"threshold": node["threshold"], "usual_span": node["unit"]}
        code, first_bucket = int(node["threshold"]), vocabulary.categories[j].named
        if code >= first_bucket:
            return {"bucket": code - first_bucket}
        return {"category": texts[j][code] if code < len(texts[j]) else None}

    def describe(node: "Node") -> dict[str, Any]:
        yes, no = node["children"]
        if yes:
            missing = no if node["heavier_child"] else yes
            links = {"yes": yes, "no": no, "missing": missing}
            return {"feature": names[node["feature"]], **condition(node), **links}
        weight = node["weight"]
        return {
            "class": classes[node["majority"]] if weight else None,
            "share": node["majority_weight"] / weight if weight else None,
            "weight": weight,
        }

    return list(map(describe, nodes))
