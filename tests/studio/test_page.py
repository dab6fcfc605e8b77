"""The page in real Chromium, whose microphone plays a WAV file round and round."""

import contextlib
import json
import os
import shutil

import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from earmark.cli.demo import CORPUS

from ..speech.test_live import spoken

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs chromium on the PATH")
expect.set_options(timeout=60_000)
HEBREW = "מוזיקה"


@contextlib.contextmanager
def page_of(studio, microphone, is_allowed=True):
    soundfile.write(microphone, spoken(["stop"], 1)[0], 16_000)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    flags += ["--use-fake-ui-for-media-stream" + ("" if is_allowed else "=deny")]
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_context().new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(studio.address)
        yield page
        assert not faults


def test_from_nothing_to_a_working_model(empty_studio, tmp_path, run):
    with page_of(empty_studio, tmp_path / "microphone.wav") as page:
        page.get_by_label("New word").fill(f"stop, {HEBREW}")
        page.keyboard.press("Enter")
        for count, advice in enumerate(["three takes", "two more takes", "one more take"], 1):
            expect(page.get_by_text(f"Needs {advice}.", exact=True)).to_be_visible()
            page.keyboard.press("Space")
            expect(page.locator("#takes .take")).to_have_count(count)
        page.get_by_role("button", name="Next").click()
        page.locator("#files").set_input_files(sorted((CORPUS / "train" / "music").iterdir())[:4])
        expect(page.locator("#takes .take")).to_have_count(4)
        page.get_by_role("button", name="Delete me_1").click()
        expect(page.locator("#takes .take")).to_have_count(3)
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#takes .take")).to_have_count(4)

        page.get_by_role("link", name="Go on to training").click()
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.reload()
        page.get_by_role("link", name="Try it").click(timeout=300_000)

        page.get_by_role("button", name="Listen").click()
        expect(page.locator("#why h2")).to_have_text("stop")
        page.get_by_role("button", name="Stop", exact=True).click()
        page.locator("#attempts button", has_text="stop").first.click()
        expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
        page.get_by_role("button", name="Add as a take").click()
        expect(page.get_by_text("Added as a take")).to_be_visible()

        page.get_by_role("link", name="Use").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        download.value.save_as(tmp_path / "downloaded.earmark")
    assert len(list((empty_studio.folder / "stop").iterdir())) == 4
    clips = CORPUS / "train" / "stop" / "m1_0.ogg", CORPUS / "train" / "music" / "f1_0.ogg"
    answers = run("recognize", tmp_path / "downloaded.earmark", *clips, "--json")[1].splitlines()
    assert [json.loads(answer)["word"] for answer in answers] == ["stop", HEBREW]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such folder names")
def test_markup_stays_text_and_a_refused_microphone_is_explained(studio, tmp_path):
    (studio.folder / "stop").rename(studio.folder / "<img src=x>")
    with page_of(studio, tmp_path / "microphone.wav", is_allowed=False) as page:
        page.get_by_role("button", name="<img src=x>").click()
        expect(page.get_by_role("heading", name="<img src=x>")).to_be_visible()
        page.keyboard.press("Space")
        expect(page.get_by_role("alert")).to_contain_text("may not use the microphone. Allow it")
        page.get_by_role("button", name="Move m1_0").click()
        page.get_by_role("combobox").select_option("music")
        page.get_by_role("dialog").get_by_role("button", name="Move").click()
        expect(page.get_by_role("button", name="music 13 takes")).to_be_visible()


def test_a_dropped_file_reaches_a_second_tab_and_the_sensitivity_reaches_the_command(studio, discrete, tmp_path):
    discrete.save(studio.folder / "words.earmark")
    with page_of(studio, tmp_path / "microphone.wav") as page:
        page.get_by_role("button", name="stop 12 takes").click()
        dropped = page.evaluate_handle(
            "b => { const d = new DataTransfer(); d.items.add(new File([new Uint8Array(b)], 'a.ogg')); return d }",
            list((CORPUS / "test" / "stop" / "m4_0.ogg").read_bytes()),
        )
        page.dispatch_event("#word-panel", "drop", {"dataTransfer": dropped})
        expect(page.locator("#takes .take")).to_have_count(13)
        (second := page.context.new_page()).goto(studio.address)
        expect(second.get_by_role("button", name="stop 13 takes")).to_be_visible()
        second.get_by_role("link", name="Try").first.click()
        second.get_by_label("Sensitivity").fill("0.7")
        second.get_by_role("link", name="Use").click()
        second.context.grant_permissions(["clipboard-read", "clipboard-write"])
        second.get_by_role("button", name="Copy: Listen, in a terminal").click()
        expect(second.get_by_text("Copied.")).to_be_visible()
        assert second.evaluate("navigator.clipboard.readText()") == "earmark listen words.earmark --sensitivity 0.7"


def test_a_double_click_acts_once_and_every_deletion_can_be_undone(studio, tmp_path):
    before = sorted(studio.folder.glob("stop/*"))
    with page_of(studio, tmp_path / "microphone.wav") as page:
        page.get_by_role("button", name="stop 12 takes").click()
        page.get_by_role("button", name="Delete m1_0").dblclick(delay=150)
        expect(page.locator("#takes .take")).to_have_count(11)
        page.get_by_role("button", name="Delete m2_0").click()
        expect(page.locator("#takes .take")).to_have_count(10)
        page.keyboard.press("Space")
        expect(page.get_by_role("button", name="Delete me_1")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#takes .take")).to_have_count(12)
        page.keyboard.press("Control+z")
        expect(page.locator("#takes .take")).to_have_count(13)
    assert sorted(studio.folder.glob("stop/*.ogg")) == before


def test_a_folder_goes_to_the_word_that_it_was_dropped_on(studio, tmp_path):
    with page_of(studio, tmp_path / "microphone.wav") as page:
        expect(page.locator("#takes .take")).to_have_count(12)
        box = page.get_by_role("button", name="music 12 takes").bounding_box()
        browser, data = page.context.new_cdp_session(page), {"files": [str(CORPUS / "test" / "music")], "items": []}
        for kind in "dragEnter", "dragOver", "drop":
            event = {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data | {"dragOperationsMask": 1}}
            browser.send("Input.dispatchDragEvent", event)
        expect(page.get_by_role("button", name="music 14 takes")).to_be_visible()


def test_a_bad_speaker_and_an_old_tab_are_told_the_true_cause(studio, tmp_path):
    with page_of(studio, tmp_path / "microphone.wav") as page:
        page.get_by_label("Who is speaking").fill("a/b")
        expect(page.locator("#speaker-problem")).to_contain_text("cannot name a file")
        page.get_by_label("Who is speaking").fill("ann")
        expect(page.locator("#speaker-problem")).to_be_empty()
        page.route("**/api/**", lambda route: route.continue_(url=route.request.url.replace(studio.token, "old")))
        page.route_web_socket("**/api/**", lambda socket: socket.close(code=1011))
        page.get_by_role("button", name="Record", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("token is new at each start")


def test_a_correction_keeps_its_choice_and_the_recipe_is_remembered(studio, discrete, tmp_path):
    discrete.save(studio.folder / "words.earmark")
    with page_of(studio, tmp_path / "microphone.wav") as page:
        expect(page.locator("[name=recipe][value=discrete]")).to_be_checked()
        page.get_by_role("link", name="Try").first.click()
        page.get_by_role("button", name="Listen").click()
        page.get_by_role("button", name="Play").click()
        count = page.locator("#attempts button").count()
        expect(page.locator("#attempts button").nth(count)).to_be_visible()
        expect(page.locator("#attempts button").first).to_have_attribute("aria-current", "true")
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_role("button", name="Listen")).to_be_visible()
        page.locator("#attempts button", has_text="stop").first.click()
        page.get_by_label("That was").select_option("gracias")
        (other := page.locator(".scores button").nth(1)).click()
        expect(other).to_have_attribute("aria-pressed", "true")
        expect(page.get_by_label("That was")).to_have_value("gracias")
