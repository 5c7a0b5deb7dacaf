import base64
import json
import os
import shutil
import socket

import pytest

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)


class Browser:
    """One tab of Chromium, driven by the DevTools protocol."""

    def __init__(self, channel):
        self._channel, self._received, self._calls, self._session = channel, b"", 0, {}
        self._events = []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")

    def open(self, path, width=1280, height=860):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self._events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._events.append(self._next())

    def evaluate(self, script):
        """The value of the last statement of some JavaScript."""
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        """The text of each visible element that a CSS selector matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.filter(e => e.checkVisibility()).map(e => e.textContent.trim())")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def problems(self):
        """Script errors, breaches of the security policy and requests, since the page was opened."""
        self.evaluate("0")
        logged = [event for event in self._seen("Log.entryAdded") if event["entry"]["level"] == "error"]
        return self._seen("Runtime.exceptionThrown") + logged + self._seen("Network.requestWillBeSent")[1:]

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._channel.sendall(json.dumps(request).encode() + b"\0")
        while (message := self._next()).get("id") != self._calls:
            self._events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def _next(self):
        while b"\0" not in self._received:
            chunk = self._channel.recv(1 << 20)
            assert chunk, "Chromium has stopped"
            self._received += chunk
        message, self._received = self._received.split(b"\0", 1)
        return json.loads(message)


@pytest.fixture(scope="session")
def browser(tmp_path_factory, unavailable):
    """Headless Chromium, if it is on the path."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program or os.name != "posix":
        unavailable("Chromium is not installed")
    arguments = [program, *FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]
    if os.geteuid() == 0:
        arguments.append("--no-sandbox")
    ours, theirs = socket.socketpair()
    with theirs:  # Chromium reads requests from descriptor 3 and answers on 4.
        actions = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), descriptor) for descriptor in (3, 4)]
        process = os.posix_spawn(program, arguments, os.environ, file_actions=actions)
    with ours:  # It exits when they close.
        ours.settimeout(120)
        yield Browser(ours)
    os.waitpid(process, 0)
