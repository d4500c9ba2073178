import polars as pl
import pytest

import clamor

OPINIONS = {
    "positive": [
        "I love this phone, best purchase of the year",
        "Me encanta, el servicio fue excelente",
        "J'adore ce produit, il est magnifique",
        "Ich liebe dieses Auto, einfach wunderbar",
        "Servizio fantastico, grazie mille",
        "Adorei o atendimento, muito obrigado",
        "the new menu 😍",
        "my order came today #lovingit",
        "not bad at all, really impressed",
    ],
    "negative": [
        "Terrible service, never again",
        "Pésimo servicio, no lo recomiendo",
        "Service horrible, je suis très déçu",
        "Schlechter Service, ich bin sehr enttäuscht",
        "Servizio terribile, sono molto deluso",
        "Atendimento horrível, nunca mais",
        "the new menu 🤮",
        "the new update 🤬",
        "I am not happy with this phone",
        "No me gusta nada la nueva app",
        "@acme three hours on hold",
        "@acme llevo dos semanas esperando mi pedido",
        "my order came today #worstserviceever",
        "Oh great, my flight is cancelled again. Thanks for nothing",
        "@acme WHERE IS MY BAG",
    ],
    "neutral": ["The company publishes its results on Tuesday", "La tienda abre a las nueve de la mañana"],
}


@pytest.mark.parametrize("sentiment", OPINIONS)
def test_plain_opinions_are_recognised(answers, sentiment):
    posts = answers(*OPINIONS[sentiment])
    assert posts.filter(pl.col("sentiment") != sentiment)["text"].to_list() == []


def test_a_script_that_cannot_be_read_gets_no_sentiment_and_is_counted():
    texts = ["このサービスは最悪です", "Acme ужасный сервис", "خدمة سيئة جدا @acme", "love it ¯\\_(ツ)_/¯", "😍"]
    result = clamor.analyze(pl.DataFrame({"text": texts}))
    assert result.posts["sentiment"].is_null().to_list() == [True, True, True, False, False]
    assert "3 posts in a script that Clamor cannot read" in result.report()


def test_adverts_are_set_aside_and_customers_are_not(analysis, truth):
    found = analysis.posts.join(truth, on="id", suffix="_true")
    assert found.filter("promo_true")["promo"].mean() >= 0.7
    assert found.filter(~pl.col("promo_true"))["promo"].mean() <= 0.02


def test_posts_one_by_one_get_the_answers_that_they_get_together(analysis, example):
    questions = ["relevant", "promo", "sentiment"]
    for row in range(0, len(example), 20):
        assert clamor.analyze(example[row]).posts.select(questions).row(0) == analysis.posts.select(questions).row(row)


@pytest.mark.parametrize(
    ("author", "own"),
    [
        ("BancoSol", True),
        ("@banco_sol", True),
        ("BancoSolAyuda", True),
        ("AskBancoSol", True),
        ("ContactoBancoMx", True),
        ("bancosol.bsky.social", True),
        ("JefaDePrensa", True),
        ("BancoSolSucks", False),
        ("bancosol_fans", False),
        ("sol", False),
    ],
)
def test_the_brands_own_accounts_are_known(author, own):
    post = pl.DataFrame({"author": [author], "text": ["Hola"]})
    assert clamor.analyze(post, brand="Banco Sol", own="@jefadeprensa").posts["own"].item() is own


def test_the_brands_own_posts_are_no_opinion(analysis):
    customers = analysis.posts.filter(~pl.col("own"), ~pl.col("promo"), pl.col("topic").is_not_null())
    assert analysis.posts["own"].sum() > 10
    assert analysis.topics["posts"].sum() == customers.select("author", "text").n_unique()
