"""Three ways to put a probability on an alarm's cause, fitted on the same cases and scored alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegressionCV

from benchmarks.fusion.trial import Case
from fishguard.fusion.confidence import Answer, candidates

Model = Callable[[Sequence[Case]], np.ndarray]  # to (case, answer) odds
BINS = 10


def _facts(cases: Sequence[Case]) -> np.ndarray:
    return np.array([list(case.clues.facts.values()) for case in cases], np.float32)


def _trails(cases: Sequence[Case]) -> np.ndarray:
    return np.array([case.clues.trail for case in cases], np.float32)


def _answers(cases: Sequence[Case]) -> np.ndarray:
    return np.array([case.answer for case in cases])


def _possible(cases: Sequence[Case]) -> np.ndarray:
    return np.array([[it in candidates(case.trouble, case.clues) for it in Answer] for case in cases])


def fit_table(cases: Sequence[Case]) -> Model:
    """The rules' way: one figure for each level and set of sources."""

    def key(case: Case) -> tuple:
        return case.trouble.level, frozenset(case.trouble.sources)

    counts = defaultdict(lambda: np.full(len(Answer), 0.5))
    for case in cases:
        counts[key(case)][case.answer] += 1
    return lambda cases: np.array([counts[key(case)] for case in cases])


def fit_weights(cases: Sequence[Case]) -> dict[str, list[float]]:
    """In the form of rules/confidence.json. The folds keep the cases' order, and so most tanks whole."""
    regression = LogisticRegressionCV(
        Cs=[0.3, 1, 3],
        cv=3,
        scoring="neg_log_loss",
        max_iter=500,
        l1_ratios=(0,),
        use_legacy_attributes=False,
    )
    regression.fit(_facts(cases).astype(float), _answers(cases))
    weights = np.vstack([regression.coef_.T, regression.intercept_]).round(3).tolist()
    return dict(zip([*cases[0].clues.facts, "always"], weights, strict=True))


def fit_regression(cases: Sequence[Case]) -> Model:
    weights = np.array(list(fit_weights(cases).values()))
    return lambda cases: np.exp(_facts(cases) @ weights[:-1] + weights[-1])


def fit_attention(cases: Sequence[Case]) -> Model:
    import torch

    from benchmarks.fusion.attention import train

    def tensors(cases: Sequence[Case], *parts: Callable) -> list[torch.Tensor]:
        return [torch.from_numpy(part(cases)) for part in parts]

    network = train(*tensors(cases, _facts, _trails, _possible, _answers))
    return lambda cases: network(*tensors(cases, _facts, _trails)).detach().double().exp().numpy()


MODELS = {"rules": fit_table, "scikit-learn": fit_regression, "attention": fit_attention}


def _named(cases: Sequence[Case]) -> np.ndarray:
    """The answer that each alarm gives as its cause."""
    return np.array(
        [Answer.FIRST_SUSPECT if it.clues.facts["named"] else Answer.SOMETHING_ELSE for it in cases]
    )


def calibration_error(confidence: np.ndarray, cases: Sequence[Case]) -> float:
    """The gap between confidence and how often the cause was right, averaged over bins by their size."""
    gaps = confidence - (_named(cases) == _answers(cases))
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return round(float(np.abs(np.bincount(bins, gaps)).sum() / len(cases)), 3)


def grade(model: Model, cases: Sequence[Case]) -> dict[str, float]:
    odds = model(cases) * _possible(cases)
    chances, rows = odds / odds.sum(axis=1, keepdims=True), np.arange(len(cases))
    confidence = chances[rows, _named(cases)]
    return {
        "log loss": round(float(-np.log(chances[rows, _answers(cases)]).mean()), 3),
        "Brier": round(float(np.mean((confidence - (_named(cases) == _answers(cases))) ** 2)), 4),
        "calibration error": calibration_error(confidence, cases),
    }
