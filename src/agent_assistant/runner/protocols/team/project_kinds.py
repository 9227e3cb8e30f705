"""What kind of software a project is, by its files and its dependencies. Each kind is named like its team."""

import fnmatch
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import tomli

from agent_assistant.base.text import decoded

DEPTH = 3  # folders, which reaches apps/web/src in a monorepo
MANIFEST_LIMIT = 1_000_000  # bytes
# What these hold says nothing about the product: a library's examples may well be web servers.
ASIDE = re.compile(
    r"\..*|(docs?|website|examples?|samples?|demos?|tests?|testdata|fixtures|bench(marks?)?)"
    r"|node_modules|vendor|third_party|venv|build|dist|target"
)


class Signs(NamedTuple):
    """Both are patterns in lower case, with spaces between them."""

    files: str = ""
    packages: str = ""


BOTH_SIDES = "next nuxt @sveltejs/kit @remix-run/*"
SIGNS = {
    "game": Signs(
        files="projectversion.txt project.godot *.uproject",
        packages="phaser pygame pygame-ce bevy macroquad */hajimehoshi/ebiten* com.badlogicgames.gdx*",
    ),
    "mobile": Signs(files="androidmanifest.xml launchscreen.storyboard", packages="react-native expo flutter"),
    "frontend": Signs(files="*.vue *.svelte", packages=f"react-dom vue preact solid-js @angular/core {BOTH_SIDES}"),
    "backend": Signs(
        packages="django flask fastapi litestar express fastify koa hono @nestjs/core rails sinatra laravel/framework "
        f"axum actix-web */gin-gonic/gin */labstack/echo* */gofiber/fiber* spring-boot-starter-web* {BOTH_SIDES}"
    ),
    "database": Signs(
        files="*.sql *.prisma alembic.ini migrations migrate",
        packages="django rails sqlalchemy sqlmodel psycopg* pg mysql2 mongoose typeorm sequelize knex drizzle-orm "
        "sqlx gorm.io/*",
    ),
}
PLAIN_MANIFESTS = (
    "requirements.txt",
    "gemfile",
    "go.mod",
    "pubspec.yaml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
)
NOT_NEEDED = re.compile(r"(?m)^.*// indirect.*$|#.*$")
PACKAGE = re.compile(r"[\w@][\w@./-]*")


def kinds_of(root: Path) -> set[str]:
    paths = list(_paths(root))
    names = {path.name.lower() for path in paths}
    packages = {package.lower() for path in paths for package in _dependencies(path)}
    kinds = {kind for kind, signs in SIGNS.items() if _any(signs.files, names) or _any(signs.packages, packages)}
    if {"frontend", "backend"} <= kinds:
        kinds.add("fullstack")
    return kinds


def is_new(root: Path) -> bool:
    """Whether it has no code yet, so that only the task can say what it will be."""
    return all(path.suffix.lower() in ("", ".md", ".txt") for path in _paths(root))


def _any(patterns: str, names: set[str]) -> bool:
    return any(fnmatch.filter(names, pattern) for pattern in patterns.split())


def _paths(root: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(root):
        here = Path(folder)
        folders[:] = [name for name in folders if not ASIDE.fullmatch(name.lower())]
        yield from (here / name for name in (*folders, *files) if not name.startswith("."))
        if len(here.relative_to(root).parts) == DEPTH:
            folders.clear()


def _dependencies(path: Path) -> list[str]:
    """What a manifest needs at run time, where its format tells that from what only its tests need."""
    name = path.name.lower()
    with suppress(OSError, ValueError, AttributeError, TypeError, RecursionError):  # a broken one is no sign
        if name in ("package.json", "composer.json"):
            manifest = json.loads(_text(path))
            return [*manifest.get("dependencies", ()), *manifest.get("require", ())]
        if name in ("pyproject.toml", "cargo.toml"):
            manifest = tomli.loads(_text(path))
            tables = (manifest, manifest.get("project", {}), manifest.get("tool", {}).get("poetry", {}))
            return PACKAGE.findall(" ".join(entry for table in tables for entry in table.get("dependencies", ())))
        if name in PLAIN_MANIFESTS:
            return PACKAGE.findall(NOT_NEEDED.sub("", _text(path)))
    return []


def _text(path: Path) -> str:
    return decoded(path.read_bytes()) if path.is_file() and path.stat().st_size < MANIFEST_LIMIT else ""
