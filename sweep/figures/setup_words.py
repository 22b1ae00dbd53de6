"""A caption's words for the data and the network of a study."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sweep.cube import read_setting
from sweep.cube.draws import families_of, has_redrawn
from sweep.figures.view import View, table
from sweep.spec.sources.source import FAMILY_TAGS
from sweep.wording.numbers import label

#: Of more datasets or families than this, a caption gives only the range of sizes.
MOST_NAMED = 3
#: What a family adds to the name that the spec gives it.
MEMBER = rf"(-({'|'.join(FAMILY_TAGS.values())})[\d.]+(e-?\d+)?)*"
INPUTS = {"sphere": "random unit inputs", "gaussian": "normal inputs"}
LABELS = {
    "gaussian": "normal labels",
    "teacher": "labels from a random network",
    "eigenvector": "an eigenvector of the kernel as labels",
    "shuffled": "labels permuted at random",
}


def span(values: Sequence[float]) -> str:
    """
    >>> span([4, 4]), span([0.3, 0.1, 0.6])
    ('4', '0.1 to 0.6')
    """
    return " to ".join(dict.fromkeys([label(min(values)), label(max(values))]))


def data_words(view: View) -> str:
    rows = table(view.cube[["samples", "dim"]]).set_index("dataset")
    groups = {name: draws for name, draws in families_of(view.cube).items() if len(draws) > 1}
    drawn = {name for draws in groups.values() for name in draws}
    groups |= {name: [name] for name in rows.index if name not in drawn}

    def size(names: list[str]) -> str:
        samples, dims = (span(rows[column][names].tolist()) for column in ("samples", "dim"))
        return f"m = {samples} samples in {dims} dimensions"

    if len(groups) > MOST_NAMED:
        return f"{len(rows)} datasets ({size(list(rows.index))})"

    def about(name: str, names: list[str]) -> str:
        facts = ", ".join([size(names), *_origin(view, names[0])])
        if len(names) > 1:
            return f"{name} ({len(names)} random draws of {facts})"
        part = view.keep(dataset=names).cube
        return f"{name} ({facts}{'; each seed draws its own data' * has_redrawn(part)})"

    return ", ".join(about(*group) for group in groups.items())


def network_words(view: View) -> str:
    setting = read_setting(view.cube)
    changes = {
        "no biases": not setting.biases,
        "output weights of equal size and random sign": setting.output_weights == "sign",
        "output weights of equal size and balanced signs": setting.output_weights == "balanced",
        f"hidden weights scaled by {label(setting.hidden_scale)}": setting.hidden_scale != 1,
        f"output weights scaled by {label(setting.output_scale)}": setting.output_scale != 1,
    }
    made = [change for change, is_made in changes.items() if is_made]
    network = ", ".join(["Network: one hidden ReLU layer", *made, "full-batch gradient descent"])
    return network + ("; Theorem 4.3 does not cover it." if made else ".")


def _origin(view: View, dataset: str) -> list[str]:
    """How the inputs and the labels were made, if the store's latest spec says so."""
    sources: dict[str, Any] = json.loads(view.cube.attrs.get("spec", "{}")).get("datasets", {})
    names = [name for name in sources if re.fullmatch(re.escape(name) + MEMBER, dataset)]
    source = sources[max(names, key=len)] if names else {}
    labels = source.get("labels", "gaussian" if "kind" in source else [])
    words = [LABELS.get(kind) for kind in ([labels] if isinstance(labels, str) else labels)]
    return list(filter(None, [INPUTS.get(source.get("kind", "")), *words]))
