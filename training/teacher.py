"""The teacher: multilingual MiniLM as published for vectors, and a fine-tuned copy of its upper layers for scores."""

import copy
import unicodedata
from pathlib import Path

import numpy as np
import polars as pl
import torch
from rich.progress import track
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from clamor.arrays import Floats, Ints, equal_length_batches
from clamor.encode.heads import SCORES
from clamor.files import replacing
from clamor.words import LINK, MENTION, plain, unjoin
from training.batches import (
    DEVICE,
    half_precision,
    label_loss,
    label_numbers,
    optimise,
    shuffled_batches,
)
from training.corpus import SEED
from training.emoji import GLOSSES

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH = 384
SHARED_LAYERS = 4  # left as published: they keep the languages aligned, and run once for both outputs
LONGEST = 80
BATCH = 48
TEXTS_PER_SHARD = 20_000
REPLAB_POSTS = 24_000  # besides every alert, advert and Spanish post; the rest are alike and would crowd out sentiment


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(SEED)
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        # One pass needs no dropout, and on a CPU eager attention trains half again as fast on texts this short.
        published = AutoModel.from_pretrained(
            NAME, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0, attn_implementation="eager"
        )
        self.judge = nn.ModuleDict(
            {
                "layers": copy.deepcopy(published.encoder.layer[SHARED_LAYERS:]),
                # Links and handles would blur the vector, so they reach the scores alone, as marks.
                "marks": nn.Embedding.from_pretrained(torch.zeros(4, WIDTH), freeze=False),  # type: ignore[no-untyped-call]
                "scores": nn.Linear(WIDTH, SCORES),
            }
        )
        self.published = published.requires_grad_(False).bfloat16()
        self.to(DEVICE).eval()

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        pieces: list[list[int]] = self.tokenizer(texts, truncation=True, max_length=LONGEST)["input_ids"]
        return pieces

    def spell_out(self, texts: pl.Series) -> list[str]:
        """Texts as the teacher reads best: no links or handles, hashtags and emoji as words."""
        symbols = texts.str.extract_all(r"\p{So}").explode(empty_as_null=False).unique()
        unknown = [symbol for symbol in symbols if self.tokenizer.unk_token_id in self.tokenize([symbol])[0]]
        words = {symbol: unicodedata.name(symbol, "").lower() for symbol in unknown} | GLOSSES
        text = plain(pl.col("text")).str.replace_all(
            rf"{LINK}|{MENTION}|[\x{{FE0F}}\x{{200D}}\p{{Emoji_Modifier}}]", " "
        )
        word = pl.element()
        text = text.str.extract_all(r"#\w+|[^#]+").list.eval(
            pl.when(word.str.starts_with("#")).then(unjoin(word)).otherwise(word)
        )
        text = text.list.join(" ").str.replace_many({symbol: f" {meaning} " for symbol, meaning in words.items()})
        return texts.to_frame("text").select(text.str.replace_all(r"\s+", " ").str.strip_chars())["text"].to_list()

    def trunk(self, pieces: list[list[int]]) -> Tensor:
        with torch.no_grad():
            hidden = self.published.embeddings(torch.tensor(pieces, device=DEVICE))
            return _through(self.published.encoder.layer[:SHARED_LAYERS], hidden)

    def vectors(self, trunk: Tensor) -> Tensor:
        return _through(self.published.encoder.layer[SHARED_LAYERS:], trunk).float().mean(1)

    def scores(self, trunk: Tensor, marks: Tensor) -> Tensor:
        with half_precision():
            hidden = _through(self.judge["layers"], trunk + self.judge["marks"](marks)[:, None])
            scores: Tensor = self.judge["scores"](hidden.mean(1))
        return scores.float()


def _through(layers: nn.Module, hidden: Tensor) -> Tensor:
    for layer in layers.children():
        hidden = layer(hidden)
    return hidden


def _marks(texts: pl.Series) -> Tensor:
    marks = 2 * texts.str.contains(LINK).cast(pl.Int64) + texts.str.starts_with("@").cast(pl.Int64)
    return torch.tensor(marks.to_numpy(), device=DEVICE)


def fine_tune(teacher: Teacher, corpus: pl.DataFrame, checkpoint: Path) -> None:
    """One pass over the labelled posts, with the few that are customers' complaints taken twice."""
    origin = pl.col("origin")
    telling = (pl.col("priority") == "alert") | (pl.col("promo") == "true") | pl.col("text").str.contains("[ñ¿¡áéíóú]")
    shuffled = corpus.filter(~pl.col("validation")).sample(fraction=1, shuffle=True, seed=SEED)
    replab = shuffled.filter(pl.col("priority").is_not_null())
    others = shuffled.filter(pl.col("priority").is_null())
    posts = pl.concat(
        [
            replab.filter(telling | (pl.int_range(pl.len()) < REPLAB_POSTS)),
            others.filter(pl.col("sentiment").is_not_null() | (pl.col("promo").is_not_null() & (origin != "emoevent"))),
            others.filter(origin == "complaint_severity"),
        ]
    )
    pieces = teacher.tokenize(teacher.spell_out(posts["text"]))
    labels, marks = label_numbers(posts), _marks(posts["text"])

    def loss_of(batch: Ints) -> Tensor:
        scores = teacher.scores(teacher.trunk([pieces[row] for row in batch]), marks[batch])
        return label_loss(scores, labels[batch]) / BATCH

    batches = shuffled_batches(np.arange(len(posts)), np.array([len(row) for row in pieces]), BATCH, 1, SEED)
    optimiser = torch.optim.AdamW(teacher.judge.parameters(), lr=1.2e-4, fused=True)
    optimise(teacher.judge, [optimiser], batches, loss_of, checkpoint)


@torch.inference_mode()
def read(teacher: Teacher, texts: pl.Series, *, scored: bool) -> Floats:
    """Each text's vector, followed by its scores if they are asked for."""
    pieces, marks = teacher.tokenize(teacher.spell_out(texts)), _marks(texts)
    outputs = np.empty((len(texts), WIDTH + SCORES * scored), np.float16)
    for batch in equal_length_batches(
        np.arange(len(texts)), np.array([len(row) for row in pieces]), lambda length: 512 // length
    ):
        trunk = teacher.trunk([pieces[row] for row in batch])
        outputs[batch, :WIDTH] = teacher.vectors(trunk).cpu().numpy()
        if scored:
            outputs[batch, WIDTH:] = teacher.scores(trunk, marks[batch]).cpu().numpy()
    return outputs


def label_corpus(teacher: Teacher, texts: pl.Series, folder: Path) -> tuple[Floats, Floats]:
    """The teacher's vectors and scores for every text, kept in shards so that a broken run loses little."""
    teacher.judge.bfloat16()
    shards = []
    for start in track(range(0, len(texts), TEXTS_PER_SHARD), "labelling"):
        shard = folder / f"labelled-{start:07}.npy"
        if not shard.exists():
            with replacing(shard) as path:
                np.save(path, read(teacher, texts.slice(start, TEXTS_PER_SHARD), scored=True))
        shards.append(np.load(shard))
    outputs = np.concatenate(shards).astype(np.float32)
    return outputs[:, :WIDTH], outputs[:, WIDTH:]
