import pytest
from factory import example_records, ticket


def confidences(answer):
    return {result.id: result.confidence for result in answer.results}


@pytest.mark.parametrize("vectors", [True, False])
def test_nothing_is_strong_when_nothing_is_about_the_subject(example, vectors):
    alien = ticket("velo-x", "Tune the harpsichord", "Meantone temperament for the new concert.", on=82)
    tracker = example.write(*example_records(), alien).open(vectors=vectors)
    assert "strong" not in confidences(tracker.related("velo-x")).values()
    assert "strong" not in confidences(tracker.search("which sourdough starter does the bakery use")).values()


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("title", "confidence"), [("Add a retry policy to the uploader", "strong"), ("Add a new login page", "weak")]
)
def test_two_tickets_are_enough_to_tell_strong_from_weak(project, vectors, title, confidence):
    project.write(
        ticket("t-1", title, reason="Went with the simple way"), ticket("t-2", "Add new uploader retry on 429")
    )
    project.json("index")
    assert confidences(project.open(vectors=vectors).related("t-2")) == {"t-1": confidence}


TEMPLATE = "Steps to reproduce are attached below. Please run the whole regression checklist before closing."


@pytest.mark.parametrize("vectors", [True, False])
@pytest.mark.parametrize(
    ("claimed", "other"),
    [
        (["Build a basic login page"], ["Build basic uploader retry on 429"]),
        (["Einfache Anmeldeseite erstellen"], ["Einfache Wiederholung erstellen"]),
        (["Crear una página básica de acceso"], ["Crear una cola básica de reintentos"]),
        (["实现简单的登录页面"], ["实现简单的上传重试"]),
        (["[frontend] Login"], ["[frontend] Uploader"]),
        (["fix(webapp): login"], ["fix(webapp): uploader"]),
        (["Login 4711"], ["Uploader 4711"]),
        (["Login report"], ["Report of uploads"]),
        (["Login", TEMPLATE], ["Uploader", TEMPLATE]),
    ],
)
def test_a_template_a_tag_a_number_or_an_everyday_word_is_not_strong(project, vectors, claimed, other):
    project.write(ticket("t-1", *other, reason="Went with the simple way"), ticket("t-2", *claimed, on=1.6))
    project.open(vectors=vectors).index()
    assert confidences(project.open(vectors=vectors).related("t-2")) == {"t-1": "weak"}


def test_one_everyday_word_of_a_search_is_not_strong(example):
    vendor = ticket(
        "velo-v", "Choose a locker vendor", reason="Decided: the local one, because hinges arrive in a day."
    )
    example.write(*example_records(), vendor).json("index")
    assert confidences(example.open(vectors=True).search("why did we choose Haskell"))["velo-v"] == "weak"
