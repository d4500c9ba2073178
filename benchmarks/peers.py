"""The alternatives, as their documentation would have a user run them: `python -m benchmarks.peers NAME FILE... OUT`.

Each reads CSV files of posts and writes a CSV file of answers. They need the `peers` dependency group.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
STATIC_MODEL = Path("build/static-model")


def distil_static_model() -> None:
    """A 256-wide model2vec table from Clamor's own teacher, made once and not timed."""
    from model2vec.distill import distill

    distill(model_name=TEACHER, pca_dims=256).save_pretrained(str(STATIC_MODEL))


def static(posts: pl.DataFrame) -> pl.DataFrame:
    """The fastest stack that we know: model2vec vectors, EVoC clusters and VADER sentiment.

    All posts are encoded in one call. Topics are a brand's own, so EVoC runs once for each brand.
    """
    from evoc import EVoC
    from model2vec import StaticModel
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    texts = posts["text"].to_list()
    vectors, topics = StaticModel.from_pretrained(STATIC_MODEL).encode(texts), np.full(len(texts), -1)
    for rows in posts.with_row_index().group_by("brand").agg("index")["index"]:
        topics[rows] = EVoC().fit_predict(vectors[rows])
    vader = SentimentIntensityAnalyzer()
    scores = pl.Series([vader.polarity_scores(text)["compound"] for text in texts])
    sentiment = pl.when(scores >= 0.05).then(pl.lit("positive")).when(scores <= -0.05).then(pl.lit("negative"))
    return pl.select(topic=pl.Series(topics).replace(-1, None), sentiment=sentiment.otherwise(pl.lit("neutral")))


def bertopic(posts: pl.DataFrame) -> pl.DataFrame:
    """BERTopic with its multilingual defaults. It gives no sentiment."""
    from bertopic import BERTopic

    topics, _ = BERTopic(language="multilingual").fit_transform(posts["text"].to_list())
    return pl.select(topic=pl.Series(topics).replace(-1, None))


if __name__ == "__main__":
    name, *paths = sys.argv[1:]
    if name == "prepare":
        distil_static_model()
    else:
        posts = pl.concat(pl.read_csv(path, infer_schema=False) for path in paths[:-1])
        answers = {"static": static, "bertopic": bertopic}[name](posts)
        Path(paths[-1]).mkdir(exist_ok=True)
        posts.select("brand", "id", "text").hstack(answers).write_csv(Path(paths[-1]) / "posts.csv")
