"""The plot of users' learnt confounders, coloured by a proxy."""

import numpy as np

from recbole_lcdr.data.features import Feature, Features
from recbole_lcdr.records import CodeSample
from recbole_lcdr.reports.figures import Scatter, scatter_figure
from recbole_lcdr.reports.page import Plot
from recbole_lcdr.reports.summary import Summary

_MOST_PANELS = 9
_MOST_CLASSES = 6


def confounder_plot(summary: Summary, labels: list[str]) -> Plot | None:
    """The first run of each method that has a confounder. None if there is no such method, or no proxy."""
    features = summary.data.user_features
    found = [(label, codes) for label in labels if (codes := summary.runs(label)[0].codes)]
    samples = dict(found[:_MOST_PANELS])
    if not samples or not features.names:
        return None
    classes = {name: _classes(features, number) for number, name in enumerate(features.names)}
    proxy = max(classes, key=lambda name: sum(_explained(codes, classes[name]) for codes in samples.values()))
    panels = {label: Scatter(_points(codes), classes[proxy][codes.users]) for label, codes in samples.items()}
    caption = (
        "The first two principal components of some users' confounders, coloured by the proxy that explains most of "
        "them. A code that uses its proxies separates the colours."
    )
    return Plot("confounders", caption, scatter_figure(panels, proxy))


def _classes(features: Features, number: int) -> np.ndarray:
    """Each user's first value of one feature, with the rarer values as one class."""
    encoder = features.encoder
    first_code = 1 + sum(feature.size for feature in encoder.features[:number])
    values = (features.codes[:, np.argmax(encoder.slot_features == number)] - first_code).clip(min=0)
    names = np.array(_value_names(encoder.features[number]), dtype=object)
    names[np.argsort(-np.bincount(values, minlength=len(names)), kind="stable")[_MOST_CLASSES:]] = "(other)"
    return names[values]


def _value_names(feature: Feature) -> list[str]:
    if feature.edges is None:
        return ["(unknown)", *feature.values]
    highest = f"over {feature.edges[-1]:g}" if feature.edges else "(known)"
    return ["(unknown)", *(f"up to {edge:g}" for edge in feature.edges), highest]


def _points(codes: CodeSample) -> np.ndarray:
    return np.column_stack([codes.first, codes.second])


def _explained(codes: CodeSample, classes: np.ndarray) -> float:
    """The share of the points' variance that lies between the classes."""
    points, theirs = _points(codes), classes[codes.users]
    within = sum(points[theirs == name].var(axis=0).sum() * np.mean(theirs == name) for name in set(theirs))
    return float(1 - within / max(points.var(axis=0).sum(), 1e-12))
