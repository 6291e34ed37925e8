"""What editors, terminals and Windows do to a text."""

import io
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


AS_PEOPLE_SAVE = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "tabs as spaces": lambda text: text.expandtabs().encode(),
    "prompt": lambda text: f"root@guest:~# tool -f 30\n{text}[root@guest ~]# exit 0\n".encode(),
    "banner": lambda text: f"Tracing... Hit Ctrl-C to end.\n^C\n{text}".encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}
