"""One pass of fine-tuning, arranged to be quick on a CPU. The only module that needs torch."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from rich.progress import track
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast

from models.recipes.export import Array
from models.recipes.spellings import spell_emoji
from monitor.records import LABELS
from monitor.sentiment.referee.wordpieces import Reader

BATCH = 32
WARM_UP = 0.06


class Plan(NamedTuple):
    encoder: str  # a name on the hub, or a folder
    layers: int  # kept, from the bottom
    frozen: int  # of those, left as they are
    rate: float


class Learner:
    """A pretrained encoder under a new three-way head. Its embeddings are never trained."""

    def __init__(self, plan: Plan, seed: int) -> None:
        torch.manual_seed(seed)
        self._random = random.Random(seed)
        self._rate = plan.rate
        pretrained = PreTrainedTokenizerFast.from_pretrained(plan.encoder)
        self.tokenizer = spell_emoji(pretrained.backend_tokenizer)
        self._model = AutoModelForSequenceClassification.from_pretrained(
            plan.encoder,
            id2label=dict(enumerate(LABELS)),
            num_hidden_layers=plan.layers,
            # One pass cannot overfit, and drawing the masks is slow.
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self._model.base_model.embeddings.requires_grad_(False)
        self._model.base_model.encoder.layer[: plan.frozen].requires_grad_(False)

    @property
    def config(self) -> dict[str, Any]:
        return dict(self._model.config.to_diff_dict())

    @property
    def weights(self) -> dict[str, Array]:
        """Views of the parameters: writing to one changes the model."""
        return {name: tensor.numpy() for name, tensor in self._model.state_dict().items()}

    def fit(self, texts: Sequence[str], targets: Array) -> None:
        """Learn `targets`, a row of class weights for each text."""
        posts = list(map(Reader(self.tokenizer).ids, texts))
        batches = self._batches(posts)
        trained = [each for each in self._model.parameters() if each.requires_grad]
        optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.98), fused=True)
        self._model.train()
        for step, batch in enumerate(track(batches, "Fine-tuning")):
            rising, falling = (step + 1) / len(batches), 1 - step / len(batches)
            pace = min(rising / WARM_UP, falling / (1 - WARM_UP))
            optimiser.param_groups[0]["lr"] = self._rate * pace
            logits = self._logits([posts[i] for i in batch])
            loss = torch.nn.functional.cross_entropy(logits, torch.tensor(targets[batch]))
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()

    def _batches(self, posts: Sequence[tuple[int, ...]]) -> list[list[int]]:
        """Batches of like length, so that nearly no time goes on padding, in random order."""
        order = self._random.sample(range(len(posts)), len(posts))
        order.sort(key=lambda i: len(posts[i]))
        batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
        return self._random.sample(batches, len(batches))

    def _logits(self, posts: Sequence[tuple[int, ...]]) -> Any:
        padding, width = self._model.config.pad_token_id, max(map(len, posts))
        ids = torch.tensor([post + (padding,) * (width - len(post)) for post in posts])
        with torch.autocast("cpu", torch.bfloat16):
            return self._model(input_ids=ids, attention_mask=ids != padding).logits.float()
