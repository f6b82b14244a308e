"""A small driver for Chromium, which speaks the DevTools protocol over the browser's own pipes."""

import base64
import itertools
import json
import os
import subprocess

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-extensions --hide-scrollbars --remote-debugging-pipe"
)
PHONE, DESKTOP = 390, 1280


class Browser:
    def __init__(self, program, folder):
        self.folder, self.ids, self.unread, self.session = folder, itertools.count(1), b"", {}
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [program, *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", "about:blank"]
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.call(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder), eventsEnabled=True
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        self.call("Page.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.communicate(json.dumps({"id": 0, "method": "Browser.close"}).encode() + b"\0", 60)

    def until(self, wanted):
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read1()
                assert more, "Chromium has stopped."
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            if wanted(message := json.loads(text)):
                return message

    def send(self, method, **params):
        message = {"id": next(self.ids), "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        return message["id"]

    def call(self, method, **params):
        sent = self.send(method, **params)
        answer = self.until(lambda message: message.get("id") == sent)
        assert "result" in answer, answer
        return answer["result"]

    def open(self, page, width=DESKTOP, dark=False):
        path = self.folder / f"page{next(self.ids)}.html"
        path.write_text(page, encoding="utf-8")
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.send("Page.navigate", url=path.as_uri())
        self.until(lambda message: message.get("method") == "Page.loadEventFired")
        return self

    def look(self, script):
        """Run a function's body in the page, in which `await frames()` lets the page catch up."""
        frames = (
            "const frames = async () => { for (const _ of 'ab') await new Promise(requestAnimationFrame); };"
        )
        expression = f"(async () => {{ {frames} {script} }})()"
        found = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True, userGesture=True
        )
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def download(self, selector):
        self.send(
            "Runtime.evaluate", expression=f"document.querySelector('{selector}').click()", userGesture=True
        )
        begun = self.until(lambda message: message.get("method") == "Browser.downloadWillBegin")
        self.until(lambda message: message.get("params", {}).get("state") == "completed")
        return self.folder / begun["params"]["suggestedFilename"]

    def pdf(self):
        path = self.folder / "page.pdf"
        path.write_bytes(
            base64.b64decode(self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.7)["data"])
        )
        return path
