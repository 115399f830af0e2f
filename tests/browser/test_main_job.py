from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from benchmarks.browser import Server, Visitor

P53 = ",ATM,p53,Wip1,MDM2\nATM,0,0,-1,0\np53,1,0,-1,-1\nWip1,0,1,0,0\nMDM2,-1,1,1,0\n"
SERIES = "time,perturbation,ATM,p53,Wip1,MDM2\n0,,0,0,0,0\n1,flip ATM,1,0,0,0\n2,,0,1,0,0\n"


def node(name):
    return f'.node[data-name="{name}"] > rect'


def test_upload_mark_unknown_train_and_compare(visit):
    user = visit()
    user.sees("Lookahead reaches 95% after 5 perturbations")
    user.go("Network")
    user.upload("ragged.csv", P53.replace("0,1,0,0", "0,1"))
    user.sees("Line 4: This row has 2 values")
    user.sees("4 genes, 8 edges, 4 unknown")
    user.upload("mine.csv", P53)
    user.click("a row is a target")
    user.sees("Read 4 genes, 8 edges.")
    user.go("Train and compare")
    user.sees("No edge is marked unknown")
    user.go("Network")
    user.edit_cell(2, 2, "abc")
    user.sees("Row Wip1, column p53: “abc” is not a sign")
    user.edit_cell(2, 2, "1?")
    user.sees("4 genes, 8 edges, 1 unknown")
    user.go("Train and compare")
    user.sees("Trained for")
    assert user.download("Numbers").decode("utf-8-sig").splitlines()[1].startswith("proposed,0,0.0,0.333")
    user.click("Settings")
    user.type("Noise", "0.5")
    expect(user.page.get_by_text("below 0.5").first).to_be_visible()
    assert user.saved()["noise"] == 0.001 and user.saved()["weights"]


def test_popovers_show_the_settings_and_change_only_what_is_typed(visit):
    user = visit("network")
    user.go("Train and compare")
    before = user.saved()
    user.click("Advanced")
    user.reads("Episodes", "17500")
    user.type("Episodes", "1,000")
    user.page.keyboard.press("Escape")
    user.click("Settings")
    user.type("Steps", "20")
    user.page.keyboard.press("Escape")
    user.click("Undo")  # With the popover closed.
    user.click("Train again")
    user.click("Settings")
    user.reads("Steps", "50")
    user.page.keyboard.press("Escape")
    before["settings"]["training"]["episodes"], before["settings"]["seed"] = 1000, 1
    after = user.saved()
    assert (after["settings"], after["noise"]) == (before["settings"], before["noise"])


def test_a_slow_browser_repeating_old_values_takes_nothing_back(visit):
    user, reruns = visit(), []

    def relay(socket):
        server = socket.connect_to_server()

        def send(frame):
            if (message := BackMsg.FromString(frame)).HasField("rerun_script"):
                reruns.append((server, message))
            server.send(frame)

        socket.on_message(send)

    def click_and_lag(name):
        """Send the click's values again, as a timer does when the browser has not yet drawn the answer."""
        reruns.clear()
        user.click(name)
        server, message = reruns[0]
        values = message.rerun_script.widget_states.widgets
        values.remove(next(value for value in values if value.trigger_value))
        message.rerun_script.ClearField("cached_message_hashes")
        server.send(message.SerializeToString())
        user.settle()

    user.page.route_web_socket("**/stream", relay)
    user.refresh()
    user.click("Settings")
    user.page.keyboard.press("Escape")
    click_and_lag("Train again")
    assert user.saved()["settings"]["seed"] == 1
    user.go("Network")
    before = user.saved()["genes"]
    user.edit_cell(2, 2, "-1")
    assert user.saved()["genes"] != before
    click_and_lag("Undo")
    assert user.saved()["genes"] == before


def test_long_training_stops_continues_and_survives_a_page_switch(visit):
    user = visit()
    user.click("Advanced")
    user.page.get_by_label("Episodes", exact=True).first.fill("5000000")
    user.page.keyboard.press("Enter")
    user.page.keyboard.press("Escape")
    user.sees("of 5,000,000")
    expect(user.main.get_by_text("Trained for")).to_have_count(0)
    user.go("Method")
    user.page.go_back()
    user.sees("of 5,000,000")
    user.click("Stop")
    user.sees("Stopped")
    user.page.get_by_role("button", name="Continue").first.click()
    user.sees("of 5,000,000")


def test_drawing_p53_gives_the_examples_curves_and_is_kept(visit):
    user = visit("network")
    user.choose("Examples", "p53, two unknown edges")
    user.go("Train and compare")
    expected, original = user.download("Numbers").splitlines(), user.saved()
    user.go("Network")
    user.click("New")
    x, y = user.centre(".stage svg")
    spots = {"ATM": (x - 150, y - 90), "p53": (x + 150, y - 90), "Wip1": (x - 150, y + 90), "MDM2": (x + 150, y + 90)}
    for name, spot in spots.items():  # No waiting: gestures must survive the reruns that they cause.
        user.page.mouse.dblclick(*spot)
        user.page.keyboard.type(name + "\n")
    edges = (
        "Wip1 ATM Inhibits, ATM p53, Wip1 p53 Inhibits, MDM2 p53 Inhibits, "
        "p53 Wip1 Unknown, ATM MDM2 Inhibits, p53 MDM2, Wip1 MDM2 Unknown"
    )
    for regulator, target, *kinds in map(str.split, edges.split(",")):
        user.drag(spots[regulator], spots[target])
        for kind in kinds:
            user.page.locator(".editor").get_by_role("button", name=kind).click()
    user.drag(spots["ATM"], (x - 60, y - 150), spots["ATM"])
    user.sees("4 genes, 9 edges, 2 unknown")
    user.page.keyboard.press("Control+z")
    user.drag(spots["ATM"], (x - 250, y - 90))
    user.sees("4 genes, 8 edges, 2 unknown")
    user.go("Train and compare")
    user.click("Advanced")
    user.choose("Basis", "The paper's eq. 26")
    user.page.keyboard.press("Escape")
    user.settle()
    drawn = user.saved()
    assert all(drawn[part] == original[part] for part in ("genes", "unknown"))
    assert user.download("Numbers").splitlines() == expected
    user.page.go_back()
    user.sees("Your network")
    user.refresh()
    user.sees("4 genes, 8 edges, 2 unknown")
    assert user.centre(node("ATM"))[0] < user.centre(node("Wip1"))[0] - 50


def test_a_link_copies_the_problem_but_not_the_data_or_the_workspace(visit):
    teacher = visit("notebook")
    teacher.upload("secret.csv", SERIES)
    teacher.type("Project", "For the class")
    student = visit(teacher.link())
    assert student.saved()["title"] == "For the class" and not student.saved()["notebook"]["readings"]
    student.choose("Examples", "Budding yeast")
    student.reads("Project", "Budding yeast cell cycle")
    student.refresh()
    student.reads("Project", "Budding yeast cell cycle")
    student.click("Undo")
    assert student.saved()["title"] == "For the class"
    assert len(teacher.saved()["genes"]) == 4 and len(teacher.saved()["notebook"]["readings"]) == 3
    assert visit("method").saved()["title"] == "p53, four unknown edges"


def test_a_game(visit):
    user = visit("what_if")
    user.page.locator(node("ATM")).click(force=True)
    user.sees("On at step 0: ATM")
    user.click("Step")
    user.sees("On at step 1: p53")
    user.tab("Beat the policy")
    user.type("Puzzle", "3")
    user = visit(user.link("Share this puzzle"))
    user.reads("Puzzle", "3")
    user.click("flip ATM")
    user.click("Take back")
    user.refresh()
    user.tab("Beat the policy")
    user.sees("Score so far: 2")
    for _ in range(12):
        if user.main.get_by_text("Solved").count():
            break
        user.click("Hint")
        user.click(user.main.get_by_test_id("stAlert").inner_text().partition(":")[0])
    user.sees("Solved with a score of")
    user.sees("1 undo)")
    user.sees("Perturbations that the policies need")


def test_upload_advice_reading_advice_save_open(visit):
    user = visit("notebook")
    user.sees("Next: over-express")
    user.upload("series.csv", SERIES)
    user.sees("2 transitions in 1 run")
    before = user.main.get_by_text("Next: ").first.inner_text()
    user.choose("Genes that are on", "Wip1")
    user.choose("Genes that are on", "MDM2")
    user.click("Add reading")
    user.sees("3 transitions in 1 run")
    after = user.main.get_by_text("Next: ").first.inner_text()
    assert after != before
    other = visit("network")
    other.upload("project.json", user.download("Save"))
    other.go("Lab notebook")
    other.sees(after)
    other.upload("uneven.csv", "time,ATM,p53\n0,0.1,5\n1,3.2,0.4\n4,0.2,6\n")
    other.page.get_by_text("On (expression").first.click()
    other.click("One step is 1")
    other.sees("5 transitions in 2 runs")
    other.tab("Thresholds")
    other.choose("Gene", "p53")
    for _ in range(2):
        other.page.get_by_role("slider", name="Threshold").first.press("ArrowLeft")
        other.page.wait_for_timeout(400)
        other.settle()
    other.sees("readings are on and")
    assert [gene for gene, _ in other.saved()["notebook"]["thresholds"]] == ["p53"]
    other.page.get_by_text("The next file replaces").first.click()
    other.settle()
    other.upload("first.csv", SERIES)
    other.sees("2 transitions in 1 run")
    other.upload("second.csv", SERIES + "3,,0,0,1,1\n")
    other.sees("5 transitions in 2 runs")


def test_a_killed_server_loses_nothing(browser):
    server = Server()
    with server:
        user = Visitor(browser, server, "notebook")
        user.upload("series.csv", SERIES)
        user.go("Train and compare")
        user.click("Advanced")
        user.page.get_by_label("Episodes", exact=True).first.fill("5000000")
        user.page.keyboard.press("Enter")
        user.page.keyboard.press("Escape")
        user.sees("of 5,000,000")
        before = user.saved()
    with server:
        user.page.get_by_test_id("stSidebar").get_by_role("button", name="Undo", disabled=False).wait_for()
        user.page.wait_for_function("async () => (await fetch('/_stcore/health').catch(() => ({}))).ok")
        user.go("Method")
        user.refresh()
        assert user.saved() == before and len(before["notebook"]["readings"]) == 3
    user.context.close()
