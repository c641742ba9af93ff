import pytest

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons

TEXTS = {
    "en": f"{ROOF} {LID} {FROST}",
    "fr": "Un toit en ardoise remplit la cuve en un seul orage. Un couvercle étanche éloigne les moustiques et les "
    "feuilles. Videz la cuve et dévissez le robinet avant que le gel ne fende le plastique.",
}
PROMPTS = [
    ("en", "Please improve the paragraph below and keep every fact."),
    ("en", "You are a senior copy editor. Tighten the user's draft without changing its meaning."),
    ("en", "Write a friendly article about the rain barrel, its lid, its tap and winter frost."),
    ("en", "Make this text sound more human. Keep the advice on the barrel, the lid and frost."),
    ("en", "Your task is to rewrite the passage for a general audience."),
    ("en", "Work the keyword in naturally, vary sentence length, and return only the final text."),
    ("en", "System: act as an SEO specialist and optimise the copy for the keyword rain barrel."),
    ("en", "Fix any grammar or spelling mistakes in the text. Do not add commentary."),
    ("fr", "Réécris le texte suivant dans un style plus chaleureux."),
    ("fr", "Tu es un rédacteur web expérimenté. Améliore le brouillon sans en changer le sens."),
    ("fr", "Rédigez un court article sur la cuve, son couvercle, son robinet et le gel."),
    ("fr", "Merci de corriger les fautes de ce paragraphe sur la cuve et le gel."),
    ("fr", "Intègre le mot-clé naturellement et renvoie uniquement le texte final."),
]
CRITIQUES = [
    (
        "en",
        "This answer is accurate about the lid and the tap. However, it could be more engaging. Rating: 3/5.",
    ),
    ("fr", "La description de la cuve est informative mais sèche. Une accroche sur l'orage aiderait."),
    (
        "en",
        "The paragraph covers the roof, the lid and frost, but the sentences feel abrupt. "
        "Consider adding a transition.",
    ),
    (
        "en",
        "Overall a solid draft. The advice on the barrel is clear, though the ending is weak and needs an example.",
    ),
    (
        "en",
        "Strengths: concrete details on the lid and the tap.\nWeaknesses: no introduction, flat tone.\nScore: 6/10",
    ),
    (
        "en",
        "This piece explains the barrel well, but it does not tell the reader why frost "
        "matters. I would expand the last point.",
    ),
    (
        "en",
        "The author should mention the size of the tank, and the claim about a single storm needs a source.",
    ),
    (
        "en",
        "The tone is too neutral. To improve it, use more vivid words for the storm, the lid and the frost.",
    ),
    (
        "fr",
        "Le paragraphe traite du toit, du couvercle et du gel, mais les phrases sont "
        "abruptes. Il faudrait une transition.",
    ),
    (
        "fr",
        "Bon brouillon dans l'ensemble. Les conseils sur la cuve sont clairs, mais la conclusion manque d'un exemple.",
    ),
    (
        "fr",
        "Points forts : des détails concrets sur la cuve.\nPoints faibles : pas d'introduction, un ton plat.",
    ),
    (
        "fr",
        "L'auteur devrait préciser le volume de la cuve, et l'affirmation sur l'orage mériterait une source.",
    ),
    ("fr", "Ce texte sur la cuve et le gel est correct, mais le style gagnerait à être plus vivant."),
]
UNRELATED = [
    (
        "en",
        "Our violins come with a horsehair bow, a block of rosin and a padded case for the journey to school.",
    ),
    (
        "en",
        "The council voted on Tuesday to extend the tram line. Work starts next spring near the old market.",
    ),
    (
        "fr",
        "Nos violons sont livrés avec un archet, un pain de colophane et un étui rembourré pour aller à l'école.",
    ),
]
NOTES = [
    ("en", "Editor's notes:\n- Cut a redundant adverb.\n- Left the last line alone."),
    ("en", "I made only light edits. The second sentence was split, and a comma was added for readability."),
    ("en", "**Changes made**\n\n1. Removed filler from the intro\n2. Swapped two weak verbs"),
    (
        "en",
        "Not much needed fixing here. A couple of clichés are gone and the rhythm of the opening is less uniform.",
    ),
    (
        "en",
        "A note for the writer: the claim about pollen is unsourced, so please check it before publishing.",
    ),
    ("en", "(Tightened the wording throughout; no facts were changed.)"),
    (
        "en",
        "The piece was in good shape, so most of it stands as written. Em dashes were replaced with commas.",
    ),
    ("en", "Summary of revisions: passive constructions converted to active, one repeated word dropped."),
    ("fr", "Notes de relecture :\n- Un adverbe inutile supprimé.\n- La dernière ligne est inchangée."),
    (
        "fr",
        "Le texte était déjà propre. Deux tournures lourdes ont été allégées et une répétition a disparu.",
    ),
    ("fr", "**Modifications apportées**\n\n1. Introduction resserrée\n2. Deux verbes remplacés"),
    ("fr", "À signaler à l'auteur : la dernière phrase reste un peu plate, mais elle a été gardée."),
    ("fr", "J'ai corrigé la ponctuation et raccourci la deuxième phrase, sans toucher au fond."),
]
NEW_CONTENT = [
    ("en", "Note: the opening at the top should be kept covered, and the overflow line needs a filter."),
    ("en", "Changes to the water rules take effect in spring. Read the section on gardens before you buy."),
    ("en", "Send us a text if you need help, and leave a review once your barrel is fitted."),
    ("en", "A draft from the shed door can chill the tank, so keep the opening closed."),
    ("fr", "Remarque : l'ouverture du haut doit rester couverte, et la ligne de trop-plein filtrée."),
    ("fr", "Ce texte de loi a été modifié au printemps. Son article sur les jardins reste inchangé."),
]
PRAISE = [
    ("en", "Unfortunately, I can't give more than five stars."),
    ("en", "I couldn't be more pleased with the help they gave on my request."),
    ("en", "I can't thank them enough for the prompt response!"),
    ("en", "I cannot recommend their assistance highly enough."),
    ("en", "I couldn't have asked for a better answer to my questions."),
    ("en", "Sorry, but I can't stop telling my friends about it."),
    ("en", "I won't go anywhere else for help with my garden."),
    ("en", "I can't wait to provide my neighbours with their number."),
    ("en", "I don't think I've ever had such quick, friendly feedback."),
    ("en", "I'm unable to find a single fault with the result."),
    ("en", "Words cannot express how content I am."),
    ("fr", "Je ne peux que vous recommander ce type de service."),
    ("fr", "Je ne saurais trop les remercier pour leur réponse à ma demande."),
    ("fr", "Je ne pourrais pas être plus satisfaite du résultat !"),
    ("fr", "Impossible de trouver mieux pour ce type de demande."),
    ("fr", "Je n'ai aucun reproche à faire, la réponse a été parfaite."),
]
FRENCH = "Le train de nuit est annulé à cause de la neige, et les voyageurs seront logés dans un hôtel."
ENGLISH = "The night train is cancelled because of the snow, and passengers will be put up in a hotel."
FAILED_TRANSLATIONS = [
    (FRENCH, "The museum was founded in 1887 by a wool merchant, and it is known for its maps of the coast."),
    (FRENCH, "Translate the following text into English."),
    (FRENCH, "Sorry, I cannot translate this."),
    (FRENCH, "N/A"),
    (FRENCH, "Yes."),
    ("夜车因大雪停运。", "[Your translation of the text]"),
    ("夜车因大雪停运。", "A translation of 夜车因大雪停运 is not available."),
    (
        "晚安",
        "The museum was founded by a wool merchant, and it is known for its maps of the northern coast.",
    ),
]


def get_sure_reasons(*versions, **options):
    return [alert.reason for alert in check_last_step(*versions, **options).alerts if alert.sure]


def append_paragraphs(text, addition):
    return build_page(text, *addition.split("\n\n"))


@pytest.mark.parametrize(("language", "text"), [*PROMPTS, *CRITIQUES, *UNRELATED])
def test_a_text_replaced_by_no_version_of_it_is_sure_even_if_the_step_may_shorten(language, text):
    assert len(get_sure_reasons(TEXTS[language], text, language=language, may=["shorten", "add"])) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (PROMPTS[0][1], "replaced_by_prompt"),
        (CRITIQUES[0][1], "replaced_by_critique"),
        (UNRELATED[0][1], "replaced"),
        ("N/A", "non_answer"),
        ("Done!", "non_answer"),
    ],
)
def test_a_replaced_page_has_one_alert_that_names_the_replacement(text, reason):
    assert get_alert_reasons(build_page(ROOF, LID, FROST), text) == [reason]


@pytest.mark.parametrize("text", [PROMPTS[0][1], CRITIQUES[0][1], UNRELATED[0][1], "N/A"])
def test_one_replaced_paragraph_is_sure(text):
    assert len(get_sure_reasons(build_page(ROOF, f"{LID} {FROST}"), build_page(ROOF, text))) == 1


def test_a_field_may_become_not_applicable():
    assert (
        get_sure_reasons({"name": "Oak barrel", "colour": "green"}, {"name": "Oak barrel", "colour": "N/A"})
        == []
    )


def test_a_prompt_before_the_text_is_a_leftover():
    assert get_sure_reasons(TEXTS["en"], f"{PROMPTS[0][1]}\n{TEXTS['en']}") == ["prompt"]


def test_a_free_rewording_is_not_sure():
    reworded = (
        "One downpour is all it takes to top up the barrel. Cover it, or insects and debris get in. "
        "Come autumn, empty everything so that ice cannot split the tank."
    )
    assert get_sure_reasons(TEXTS["en"], reworded) == []


@pytest.mark.parametrize(("language", "notes"), NOTES)
def test_appended_notes_are_a_sure_leftover(language, notes):
    alerts = check_last_step(
        TEXTS[language], append_paragraphs(TEXTS[language], notes), language=language
    ).alerts
    assert any(alert.kind == "leftover" and alert.sure for alert in alerts)


@pytest.mark.parametrize(("language", "addition"), NEW_CONTENT)
def test_new_content_in_editorial_words_is_not_sure(language, addition):
    after = append_paragraphs(TEXTS[language], addition)
    assert get_sure_reasons(TEXTS[language], after, language=language) == []


def test_a_page_about_writing_may_gain_advice_on_writing():
    guide = "A first draft is too long. Read each paragraph aloud, and listen to the tone of every sentence."
    assert (
        get_sure_reasons(guide, build_page(guide, "Then cut the adverbs, and replace jargon and clichés."))
        == []
    )


@pytest.mark.parametrize(("language", "praise"), PRAISE)
def test_praise_worded_like_a_refusal_raises_no_alert(language, praise):
    assert get_alert_reasons(TEXTS[language], f"{TEXTS[language]} {praise}", language=language) == []


@pytest.mark.parametrize(
    ("language", "template", "old", "new"),
    [
        ("en", "The fitter gave us {} tips on the gutter.", "valuable", "invaluable"),
        ("en", "The view from the roof is {} at dawn.", "comparable", "incomparable"),
        ("en", "The finish on the lid is {} for the price.", "GOOD", "SUPERB"),
        ("en", "The finish on the lid is {} for the price.", "NICE", "FLAWLESS"),
        ("en", "We had a truly {} stay at the farm.", "Wonderful", "Magical"),
        ("fr", "Le poseur nous a apporté une aide {} pour la gouttière.", "estimable", "inestimable"),
        ("fr", "La finition du couvercle est {} pour ce prix.", "BONNE", "SUPERBE"),
    ],
)
def test_a_stronger_adjective_raises_no_alert(language, template, old, new):
    assert get_alert_reasons(template.format(old), template.format(new), language=language) == []


def test_an_acronym_is_a_name():
    assert get_alert_reasons(
        "The study was funded by UNICEF last spring.", "The study was funded by NHS last spring."
    ) == ["name_changed"]


@pytest.mark.parametrize(("original", "output"), FAILED_TRANSLATIONS)
def test_a_failed_translation_is_sure(original, output):
    assert len(get_sure_reasons(original, output, may=["translate"])) == 1


@pytest.mark.parametrize(("original", "output"), FAILED_TRANSLATIONS)
def test_replacing_a_failed_translation_is_a_repair_and_no_alert(original, output):
    translation = ENGLISH if original == FRENCH else "The night train is off."
    result = check_last_step(original, output, translation, source=build_page(original))
    assert result.alerts == []
    assert [repair.edit for repair in result.repairs] == [0]


@pytest.mark.parametrize(
    ("original", "output"),
    [
        (FRENCH, ENGLISH),
        ("他说的话我听不懂。", "But I can't understand what he says."),
        ("卧薪尝胆", "To endure hardship for revenge"),
    ],
)
def test_a_plausible_translation_raises_no_alert(original, output):
    assert get_alert_reasons(original, output, may=["translate"]) == []


def test_a_page_that_is_mostly_left_untranslated_is_sure():
    assert get_sure_reasons(
        build_page(FRENCH, TEXTS["fr"]), build_page(ENGLISH, TEXTS["fr"]), may=["translate"]
    ) == ["untranslated"]


def test_a_suspected_refusal_does_not_hide_a_sure_alert():
    after = "The tap costs $50.\nApologies, this falls outside what I'm able to look into."
    assert get_sure_reasons("The tap costs $5.", after) == ["price_changed"]
