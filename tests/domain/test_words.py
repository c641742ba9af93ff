import pytest

from validations.domain.text.words import count_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", 0),
        ("The ferry's deck holds 120.", 5),
        ("Le bac part à l'aube.", 5),
        ("渡轮每天早上离开港口。", 5),
        ("渡轮可载120名乘客，并配有 Wi-Fi", 8),
        ("フェリーは毎朝出発します。", 6),
        ("เรือออกทุกเช้า", 4),
        ("배는 매일 아침 출발합니다", 4),
    ],
)
def test_count_words_handles_scripts_with_and_without_spaces(text, expected):
    assert count_words(text) == expected
