"""A stand-in for the `gammu` program that keeps what it sends, and hangs or fails when told to."""

SCRIPT = """#!/bin/sh
cd "$(dirname "$0")"
[ -e hang ] && exec sleep 600
[ -e code ] && exit "$(cat code)"
case "$*" in
    *sendsms*) echo "$(cat)" >> sent ;;
    *getallsms*) echo "0 SMS parts in 0 SMS sequences" ;;
esac
"""


class Modem:
    def __init__(self, parent):
        self.folder = parent / "modem"
        self.folder.mkdir()
        (self.folder / "sent").touch()
        (self.folder / "gammu").write_text(SCRIPT)
        (self.folder / "gammu").chmod(0o700)
        self.program = str(self.folder / "gammu")

    def texts(self):
        return (self.folder / "sent").read_text().splitlines()

    def hang(self):
        (self.folder / "hang").touch()

    def fail(self, exit_code):
        (self.folder / "code").write_text(str(exit_code))

    def mend(self):
        for name in ("hang", "code"):
            (self.folder / name).unlink(missing_ok=True)
