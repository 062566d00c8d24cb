"""Fine-tuning, arranged to be quick on a CPU. The only module that needs torch."""

import logging
import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast

from models.recipes.export import Array, Embeddings, read_layers
from models.recipes.spellings import respell
from monitor.records import LABELS
from monitor.sentiment.referee.wordpieces import Reader

BATCH = 32
WARM_UP = 0.04
CHECKPOINT_STEPS = 250

log = logging.getLogger(__name__)


class Lesson(NamedTuple):
    text: str
    wanted: Array  # a probability for each of LABELS
    # Log odds that are the set's own, such as how common each label is. They are added to the
    # model's in training, so that it does not learn them.
    offset: Array


class Learner:
    """A pretrained encoder under a three-way head. Its embeddings are never trained."""

    def __init__(
        self,
        encoder: str,
        layers: int,
        spell: Callable[[Tokenizer], Tokenizer] = respell,
        frozen: int = 0,
    ) -> None:
        """The lowest `frozen` layers are not trained either."""
        torch.manual_seed(0)
        self.tokenizer = spell(PreTrainedTokenizerFast.from_pretrained(encoder).backend_tokenizer)
        self._model = AutoModelForSequenceClassification.from_pretrained(
            encoder,
            id2label=dict(enumerate(LABELS)),
            num_hidden_layers=layers,
            attn_implementation="eager",  # the fused kind is slow to differentiate on a CPU
            # Drawing the masks is slow, and so few passes overfit little.
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        self._model.base_model.embeddings.requires_grad_(False)
        self._model.base_model.encoder.layer[:frozen].requires_grad_(False)

    @property
    def config(self) -> dict[str, Any]:
        return dict(self._model.config.to_diff_dict())

    @property
    def weights(self) -> dict[str, Array]:
        """Views of the parameters: writing to one changes the model."""
        return {name: tensor.numpy() for name, tensor in self._model.state_dict().items()}

    def take_layers(self, graph: Path) -> None:
        """Starts from the layers of an earlier referee that was made from the same encoder."""
        for kind, values in zip(
            (torch.nn.Linear, torch.nn.LayerNorm), read_layers(onnx.load(graph)), strict=True
        ):
            layers = [each for each in self._model.modules() if isinstance(each, kind)]
            parameters = [each for layer in layers for each in (layer.weight, layer.bias)]
            for parameter, value in zip(parameters, values, strict=True):
                parameter.data.copy_(torch.tensor(value))

    def keep_pieces(self, tokenizer: Tokenizer, kept: Sequence[int]) -> None:
        """Takes a smaller vocabulary, given the id that each of its pieces had."""
        table = self._model.get_input_embeddings().weight[list(kept)]
        self._model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table))
        self.tokenizer, self._model.config.vocab_size = tokenizer, len(kept)

    def fit(self, lessons: Sequence[Lesson], rate: float, checkpoint: Path) -> None:
        """One pass. It goes on from `checkpoint` if there is one, and leaves its end there."""
        posts = list(map(Reader(self.tokenizer).ids, (lesson.text for lesson in lessons)))
        batches, done = _batches(posts), 0
        trained = [each for each in self._model.parameters() if each.requires_grad]
        optimiser = torch.optim.AdamW(trained, betas=(0.9, 0.98), fused=True)
        if checkpoint.exists():
            done, weights, moments = torch.load(checkpoint)
            self._model.load_state_dict(weights)
            optimiser.load_state_dict(moments)
        for step, batch in enumerate(batches[done:], done + 1):
            rising, falling = step / len(batches), 1 - (step - 1) / len(batches)
            optimiser.param_groups[0]["lr"] = rate * min(rising / WARM_UP, falling / (1 - WARM_UP))
            logits = self._logits([posts[i] for i in batch])
            logits = logits + _stacked(lessons[i].offset for i in batch)
            wanted = _stacked(lessons[i].wanted for i in batch)
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits, wanted))
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
            if step % CHECKPOINT_STEPS == 0 or step == len(batches):
                draft = checkpoint.with_suffix(".draft")
                torch.save((step, self._model.state_dict(), optimiser.state_dict()), draft)
                draft.replace(checkpoint)
                log.info("%s: step %d of %d", checkpoint.name, step, len(batches))

    def _logits(self, posts: Sequence[tuple[int, ...]]) -> Any:
        width = max(map(len, posts))
        ids = torch.tensor([post + (0,) * (width - len(post)) for post in posts])
        real = torch.arange(width) < torch.tensor([[len(post)] for post in posts])
        # The layers learn to read the embeddings as they will ship.
        words = self._rounded_words[ids]
        with torch.autocast("cpu", torch.bfloat16):
            return self._model(inputs_embeds=words, attention_mask=real).logits.float()

    @cached_property
    def _rounded_words(self) -> Any:
        table = self.weights["bert.embeddings.word_embeddings.weight"]
        return torch.tensor(Embeddings.round(table).table())


def _batches(posts: Sequence[tuple[int, ...]]) -> list[list[int]]:
    """Batches of like length, so that nearly no time goes on padding, in random order."""
    chance = random.Random(0)
    order = sorted(chance.sample(range(len(posts)), len(posts)), key=lambda i: len(posts[i]))
    batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    return chance.sample(batches, len(batches))


def _stacked(rows: Iterable[Array]) -> Any:
    return torch.tensor(np.array(list(rows), np.float32))
