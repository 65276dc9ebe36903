"""Drives headless Chromium through its DevTools pipe."""

import base64
import json
import os
import shutil
import socket
import subprocess

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Browser:
    def __init__(self, profile):
        self.pipe, theirs = socket.socketpair()
        self.pipe.settimeout(120)
        # Chromium reads descriptor 3 and writes 4. Its sandbox cannot start in most containers.
        flags = (
            "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update"
        )
        self.process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4<&0 </dev/null',
                "sh",
                CHROMIUM,
                *flags.split(),
                "--no-first-run",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--remote-debugging-pipe",
                f"--user-data-dir={profile}",
            ],
            stdin=theirs,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(profile)},
        )
        theirs.close()
        self.received, self.calls, self.session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Network"]:
            self.call(f"{domain}.enable")
        self.resize(1400, 900)

    def close(self):
        self.pipe.close()
        self.process.terminate()
        self.process.wait(60)

    def receive(self):
        while b"\0" not in self.received:
            piece = self.pipe.recv(1 << 20)
            assert piece, "Chromium ended"
            self.received += piece
        message, self.received = self.received.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        self.pipe.sendall(
            json.dumps({"id": self.calls, "method": method, "params": params} | self.session).encode() + b"\0"
        )
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        assert not self.seen("Runtime.exceptionThrown")
        self.evaluate("""new Promise(function look(done) {
            document.body.dataset.drawn === location.hash ? done() : setTimeout(look, 5, done); })""")
        assert not self.seen("Runtime.exceptionThrown")

    def open(self, folder, place=""):
        for url in ["about:blank", (folder / "index.html").as_uri() + place]:
            self.events = []
            self.call("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self.receive()
        self.settle()

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def rows(self, selector):
        selector = json.dumps(f"{selector} tbody tr")
        return self.evaluate(
            f"[...document.querySelectorAll({selector})].map(r => [...r.cells].map(c => c.textContent))"
        )

    def click(self, selector, text=""):
        self.evaluate(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find(e => e.textContent.includes({json.dumps(text)})).click()""")
        self.settle()

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key)
        self.settle()

    def resize(self, width, height):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
