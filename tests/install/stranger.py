"""A user who is not root, with a home of their own and no use of the checkout."""

import os
import pwd
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))


class StrangerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="weft-install-")
        cls.addClassCleanup(scratch.cleanup)
        cls.home = Path(scratch.name).resolve()
        cls.user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            cls.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        wanted = ("OMPI_", "LANG", "LC_")
        kept = {name: value for name, value in os.environ.items() if name.startswith(wanted)}
        path = [each for each in os.environ["PATH"].split(":") if each.startswith(("/usr", "/opt"))]
        cls.environment = kept | {"HOME": str(cls.home), "PATH": ":".join([*path, "/bin"])}
        cls.lend_compiler_cache()
        cls.hand_over(cls.home)

    @classmethod
    def lend_compiler_cache(cls):
        """With a copy of the build's cache, only what differs from the build is compiled again."""
        if not shutil.which("ccache"):
            return
        cache = Path(subprocess.check_output(["ccache", "-k", "cache_dir"], text=True).strip())
        if cls.user and cache.is_dir():
            subprocess.run(["cp", "-r", cache, cls.home / "ccache"], check=False)
            cache = cls.home / "ccache"
        cls.environment |= {"CCACHE_DIR": str(cache), "CCACHE_DEPEND": "1"}

    @classmethod
    def hand_over(cls, path):
        if cls.user:
            owner = f"{cls.user['user']}:{cls.user['group']}"
            subprocess.run(["chown", "-R", owner, path], check=True)

    @classmethod
    def do(cls, *words, **settings):
        """The output of a command that must succeed."""
        done = subprocess.run(
            [str(word) for word in words],
            cwd=cls.home,
            env=cls.environment | {name: str(value) for name, value in settings.items()},
            capture_output=True,
            text=True,
            **cls.user,
        )
        if done.returncode != 0:
            raise AssertionError(f"{words} gave {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    @classmethod
    def copy_sources(cls):
        """What a commit of the working tree would hold."""
        if not (ROOT / ".git").exists():
            raise unittest.SkipTest("this is no git checkout")
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        folder = cls.home / "sources"
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(ROOT / name, folder / name)
        cls.hand_over(folder)
        return folder
