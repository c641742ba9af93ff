import pytest

from tests.checks import FROST, LID, ROOF, build_page, check_last_step, get_alert_reasons

TEXTS = {
    "en": "The pump stops when the tank is full. A float switch cuts the current to its motor.",
    "fr": "La pompe s'arrête quand la cuve est pleine. Un flotteur coupe le courant du moteur.",
}
COMMENTARY = [
    ("en", "In other words, the machine polices its own appetite."),
    ("en", "It is a small, stubborn piece of engineering that asks for no applause."),
    ("en", "That is what careful plumbing looks like: foresight cast in brass and copper."),
    ("en", "The whole arrangement is a quiet reminder that clever gadgets rarely shout."),
    ("en", "Put simply, overflow becomes a worry for other households."),
    ("en", "And so the full tank stops the pump, thanks to the float switch."),
    ("en", "This speaks volumes about the priorities of the engineers behind the product."),
    ("en", "Like a patient sentinel, the device keeps its lonely vigil through the night."),
    ("en", "Few inventions marry humility and usefulness with such effortless grace."),
    ("en", "There is something deeply comforting about machinery that knows when to quit."),
    ("en", "Good design, after all, is mostly the art of preventing disasters nobody sees."),
    ("en", "The result is a system that embodies reliability, thrift and plain common sense."),
    ("en", "Taken together, these safeguards paint a picture of thoughtful craftsmanship."),
    ("en", "It all adds up to a setup that feels less like hardware and more like a promise."),
    ("fr", "Autrement dit, la machine surveille son propre appétit."),
    ("fr", "C'est là toute l'intelligence d'une mécanique conçue pour devancer nos étourderies."),
    ("fr", "Voilà à quoi ressemble une plomberie soignée : la prévoyance coulée dans le cuivre."),
    ("fr", "Cela en dit long sur les priorités des ingénieurs qui ont dessiné l'appareil."),
    ("fr", "Telle une sentinelle patiente, l'engin monte la garde dans le silence nocturne."),
    ("fr", "La cuve pleine arrête donc la pompe, grâce au flotteur."),
    ("fr", "Il y a quelque chose de profondément rassurant dans une machine qui sait s'interrompre."),
    ("fr", "Une belle démonstration de sobriété technique au service du foyer."),
    ("fr", "La bonne conception, après tout, est l'art d'éviter des catastrophes invisibles."),
    ("fr", "On mesure ainsi combien l'ingéniosité se niche dans les objets les plus modestes."),
]
INFORMATION = [
    ("en", "This is why the housing must never be opened while the cable is plugged in."),
    ("en", "In short, a replacement seal costs $12 at any hardware store."),
    ("en", "It is sold with a rubber gasket, a spare fuse and a wall bracket."),
    ("en", "Rinse the intake filter with vinegar to dissolve limescale."),
    ("fr", "C'est le propriétaire qui doit payer le remplacement du joint et du fusible."),
    ("fr", "En résumé, un joint neuf coûte 12 € en quincaillerie."),
    ("fr", "Rincez le filtre au vinaigre pour dissoudre le calcaire."),
]


@pytest.mark.parametrize(("language", "sentence"), COMMENTARY)
def test_cutting_commentary_raises_no_alert(language, sentence):
    assert get_alert_reasons(f"{TEXTS[language]} {sentence}", TEXTS[language], language=language) == []


@pytest.mark.parametrize(("language", "sentence"), INFORMATION)
def test_cutting_information_raises_an_alert(language, sentence):
    assert get_alert_reasons(f"{TEXTS[language]} {sentence}", TEXTS[language], language=language) == [
        "passage_lost"
    ]


def test_cutting_one_sentence_is_a_suspicion():
    [alert] = check_last_step(f"{ROOF} {LID} {FROST}", f"{ROOF} {LID}").alerts
    assert not alert.sure


def test_cutting_a_sentence_with_a_quantity_is_sure():
    [alert] = check_last_step(
        f"{ROOF} {LID} A spare brass tap costs $12 at the shop.", f"{ROOF} {LID}"
    ).alerts
    assert alert.sure


def test_removing_most_of_several_paragraphs_is_sure():
    alerts = check_last_step(
        build_page(f"{ROOF} {FROST}", f"{TEXTS['en']} {LID}"), build_page(ROOF, TEXTS["en"])
    ).alerts
    assert [alert.sure for alert in alerts] == [True, True]
