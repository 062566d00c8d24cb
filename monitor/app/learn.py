"""Adapts a model to the labels in a database, so that they can still audit it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from monitor.app.label import open_for_labels
from monitor.app.train import Written, check_output, load_base, require_enough
from monitor.config import Settings, Watch
from monitor.insight.allowances import measured
from monitor.matching.phrases import Rule
from monitor.records import EVERYTHING, LABELS
from monitor.sentiment.vote.modelfile import write_model
from monitor.store.database import Database
from monitor.store.read.lookup import Key, read_labelled
from monitor.store.read.watches import read_watches
from monitor.store.state.audits import read_draws, save_unseen_scores
from monitor.training.adaptation import adapt
from monitor.training.crossfit import cross_fit
from monitor.training.examples import Examples, Layout, read_examples


def adapt_to_database(
    settings: Settings, paths: Sequence[str], layout: Layout, base: str, output: Path, seed: int
) -> Written:
    """It learns from random labels, from corrections, and from any files too."""
    check_output(output)
    start = load_base(base)
    with open_for_labels(settings) as database:
        keys, examples = _read_examples(database)
        examples = examples + read_examples(paths, layout) if paths else examples
        require_enough(examples, "give more with `monitor audit` or `monitor label`")
        model = adapt(start.model, examples)
        draws = [d for keyword in {k.keyword for k in keys} for d in read_draws(database, keyword)]
        # A base model that is itself adapted may have learnt the labels already.
        fair = [d for d in draws if d.label and (start.name in (d.drawn_under, *measured()))]
        notes = [f"It learnt from {len(examples):,} labels."]
        advice = "`monitor rescore --model FILE` applies it."
        if fair:
            labels, scores = cross_fit(start.model, examples, seed)
            places = {key: place for place, key in enumerate(keys)}
            # A post that it has not learnt, being irrelevant or pruned, keeps its own score.
            unseen = {
                d.key: float(scores[places[d.key]]) if d.key in places else None for d in fair
            }
            save_unseen_scores(database, model.name, unseen)
            if random := [places[key] for key in unseen if key in places]:
                truth, before = examples.labels[random], start.judge(examples.texts).labels[random]
                new, old = np.mean(labels[random] == truth), np.mean(before == truth)
                notes.append(
                    f"Of the {len(random):,} random ones, each held out in turn, it gets"
                    f" {new:.0%} right, and the base model {old:.0%}."
                )
                if new < old:
                    advice = "That is no gain: keep the base model, or label more posts first."
    write_model(model, output)
    return Written(model.name, notes=[*notes, advice])


def _read_examples(database: Database) -> tuple[list[Key], Examples]:
    """Each text as the model reads it under its watch."""
    labelled = [row for row in read_labelled(database) if row[2] in LABELS]
    watches = {keyword: history[-1].watch for keyword, history in read_watches(database).items()}
    keywords = {key.keyword for key, _, _ in labelled} - {EVERYTHING}
    rules = {keyword: Rule(watches.get(keyword) or Watch(keyword)) for keyword in keywords}
    texts = [
        (key.keyword in rules and rules[key.keyword].apply(text)) or text
        for key, text, _ in labelled
    ]
    labels = np.array([LABELS.index(label) for _, _, label in labelled], dtype=int)
    return [key for key, _, _ in labelled], Examples(texts, labels)
