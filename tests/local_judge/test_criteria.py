"""Each criterion penalizes and quotes its own defects, and does not penalize clean text."""

import pytest

from validations.domain.content.tags import Kind
from validations.domain.scoring.subject import Subject
from validations.judging.local import CHECKS_BY_CRITERION, score_subject

CLEAN_TEXTS = {
    "fr": "Un levain mûr double de volume en six heures. Nourrissez-le chaque matin avec 50 g de farine.",
    "en": "A ripe starter doubles in six hours. Feed it each morning with 50 g of flour.",
}
KEYWORDS = {"fr": "levain", "en": "starter"}


def judge_text(text, criterion, language="fr", kind=Kind.CONTENT, **context):
    return score_subject(Subject(text, kind, language, **context), criterion)


@pytest.mark.parametrize("language", CLEAN_TEXTS)
@pytest.mark.parametrize("criterion", CHECKS_BY_CRITERION)
def test_clean_text_gets_the_highest_awarded_score(language, criterion):
    assert judge_text(CLEAN_TEXTS[language], criterion, language, keyword=KEYWORDS[language]).score == 9


@pytest.mark.parametrize(
    ("language", "criterion", "addition", "quoted"),
    [
        ("fr", "quality", "La temperature compte.", "temperature → température"),
        ("fr", "quality", "Il faut un bocal transprent.", "transprent → transparent"),
        ("fr", "quality", "Ce levuin sent bon.", "levuin → levain"),
        ("fr", "quality", "Couvrez,c’est prêt.", "Couvrez,c’est"),
        ("fr", "quality", "Couvrez le le bocal.", "le le"),
        ("fr", "quality", "Couvrez , puis attendez.", "Couvrez , puis"),
        ("fr", "quality", "Couvrez (sans visser.", "(sans"),
        ("fr", "quality", "Lavez ces bocal et vos cuillère.", "vos cuillère"),
        ("fr", "quality", "Vous pouvez ajouté du seigle.", "pouvez ajouté"),
        ("fr", "quality", "Ajoutez un peu de eau.", "de eau"),
        ("fr", "quality", "Est-il prêt?", "prêt?"),
        ("fr", "quality", "Versez ensuite dans le", "dans le"),
        ("en", "quality", "Use a seperate jar.", "seperate → separate"),
        ("en", "quality", "Use a empty jar.", "a empty"),
        ("en", "quality", "The jar, is warm.", "The jar, is"),
        ("en", "quality", "Cover it.Then wait.", "it.Then"),
        ("fr", "concision", "Il va sans dire que le seigle aide.", "Il va sans dire"),
        ("fr", "concision", "Cet aspect mérite une certaine réflexion.", "Cet aspect mérite"),
        ("fr", "concision", "Voyons un peu ce que cela cache.", "Voyons un peu"),
        ("en", "concision", "We might unpack all this a little.", "We might unpack"),
        ("en", "concision", "Stir in order to add air.", "in order to"),
        ("en", "concision", "This aspect deserves some careful thought.", "This aspect deserves"),
        ("fr", "seo", "Levain bio, levain facile, levain maison.", "4 fois"),
        ("en", "seo", "Best starter, easy starter, cheap starter.", "4 times"),
        ("fr", "repetition", "Il double de volume en six heures.", "double de volume en six heures"),
        ("en", "repetition", "You can stir it. You can smell it. You can bake it.", "You can"),
        ("fr", "naturalness", "Que vous soyez novice ou boulanger, goûtez.", "Que vous soyez"),
        ("fr", "naturalness", "Savourez une aventure riche en émotions.", "Savourez une aventure"),
        ("fr", "naturalness", "De plus, il mousse. En outre, il sent bon. Enfin, il lève.", "En outre"),
        ("en", "naturalness", "Let's dive into this game-changing loaf.", "game-changing"),
        ("fr", "naturalness", "Récoltez enfin les fruits de vos efforts !", "Récoltez enfin"),
        ("en", "naturalness", "Your best mornings will start here!", "Your best mornings"),
        ("en", "naturalness", "It's not a loaf, it's a friend.", "It's not a loaf"),
        ("en", "naturalness", "I hope this helps!", "I hope this helps"),
    ],
)
def test_a_defect_lowers_its_criterion_and_is_quoted(language, criterion, addition, quoted):
    judgement = judge_text(
        f"{CLEAN_TEXTS[language]} {addition}", criterion, language, keyword=KEYWORDS[language]
    )
    assert judgement.score < 9
    assert quoted in judgement.justification


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("fr", "Mme Kerbrat, de Ploërmel, écrit à l’URSSAF et à la Dreets via son iPhone."),
        ("fr", "Les salarié·es, les candidat(e)s et les lecteur·rices sont invité.e.s à voter."),
        ("fr", "La fraicheur plait à des adolescent(e)s et à ses employé·es."),
        ("fr", "Voir https://exemple.fr/acceuil?a=1,b ou écrire à jean.dupnt@exemple.fr, sur exemple.org."),
        ("fr", "Comptez 1,5 kWh pour 12 m², soit 40 gCO2e/km à 8 h 30 (art. L. 1234-5, etc.)."),
        ("fr", "Nous nous levons tôt ; vous vous ferez connaitre au cœur du week-end…"),
        ("fr", "Le cloud, le streaming et l’écoconception des smartphones reconditionnés."),
        ("fr", "Deux choix : a) le train ; b) le vélo. C’est une des options."),
        ("fr", "Bonjour {{prenom}}, lisez <strong>ceci</strong> et [la suite](/aide/acceuil)."),
        ("en", "An hour later, a user paid a one-off fee in colour or color, e.g. for an MBA."),
        ("en", "Dr. Okonkwo said that that plan A is fine, and it isn’t the team’s fault."),
    ],
)
def test_names_addresses_units_and_inclusive_writing_are_not_defects(language, text):
    judgement = judge_text(text, "quality", language)
    assert judgement.score == 9, judgement.justification


@pytest.mark.parametrize("criterion", ["concision", "naturalness"])
@pytest.mark.parametrize(
    ("language", "addition"),
    [
        ("fr", "Gardez toujours votre bocal au frais."),
        ("fr", "Ne tassez pas la pâte, cela chasse les bulles."),
        ("en", "Always keep your jar in the fridge."),
        ("en", "We mix in a little rye and honey in winter."),
    ],
)
def test_plain_advice_is_neither_padding_nor_sales_talk(language, addition, criterion):
    judgement = judge_text(f"{CLEAN_TEXTS[language]} {addition}", criterion, language)
    assert judgement.score == 9, judgement.justification


def test_a_word_of_the_keyword_is_never_a_misspelling():
    text = "Notre offre transprent arrive en mai."
    assert judge_text(text, "quality", keyword="transprent").score > judge_text(text, "quality").score


@pytest.mark.parametrize("criterion", CHECKS_BY_CRITERION)
def test_titles_and_questions_may_be_short(criterion):
    assert judge_text("Le levain", criterion, kind=Kind.TITLE, keyword="levain").score == 9
    assert (
        judge_text("Quel levain ?", criterion, kind=Kind.FAQ, is_question=True, keyword="levain").score == 9
    )


@pytest.mark.parametrize("criterion", ["concision", "seo"])
def test_a_paragraph_makes_a_poor_title(criterion):
    assert (
        judge_text(CLEAN_TEXTS["fr"], criterion, kind=Kind.TITLE).score
        < judge_text(CLEAN_TEXTS["fr"], criterion).score
    )


def test_a_keyword_is_best_whole_then_partial_then_missing_then_stuffed():
    texts = [
        "Réussir ses pains au levain",
        "Réussir son levain",
        "Réussir sa brioche",
        "Pain au levain : le pain au levain",
    ]
    scores = [judge_text(text, "seo", kind=Kind.TITLE, keyword="pain au levain").score for text in texts]
    assert scores == sorted(set(scores), reverse=True)


def test_a_keyword_that_is_a_whole_title_is_not_expected_word_for_word():
    title = "Comment nourrir et conserver son levain de seigle avec une farine bio"
    assert judge_text(CLEAN_TEXTS["fr"], "seo", keyword=title).score == 9


def test_stuffing_with_a_part_of_a_long_keyword_is_found():
    title = "Réussir son pain au levain dans un four de cuisine"
    text = "Pain au levain facile, pain au levain bio, pain au levain maison : tout est là."
    assert judge_text(text, "seo", keyword=title).score < 5


def test_without_a_keyword_the_judge_says_so_and_still_sees_stuffing():
    assert "Aucun mot-clé" in judge_text(CLEAN_TEXTS["fr"], "seo").justification
    assert judge_text(CLEAN_TEXTS["fr"] + " Levain bio, levain facile, levain maison.", "seo").score < 9


def test_sentences_of_one_length_make_a_flat_rhythm():
    text = "We mix the flour. Dough rests all night. Ovens heat quite slowly. Crusts turn deep brown."
    text += " Eat it warm today."
    assert "rhythm is flat" in judge_text(text, "naturalness", "en").justification


def test_a_text_in_the_other_language_fails_quality_and_keeps_its_other_defects():
    text = CLEAN_TEXTS["en"] + " In today's world, it is a must."
    assert judge_text(text, "quality", "fr").score < 5
    assert "Formules toutes faites" in judge_text(text, "naturalness", "fr").justification


@pytest.mark.parametrize("text", ["qsdkj zmlkq wxcnb pqosid mlqksj", "这是一个没有空格的句子"])
def test_unreadable_text_is_red(text):
    assert judge_text(text, "quality").score < 5
