from ._runtime.cli import run


def main() -> None:
    run("gitea_maintainer.server")


if __name__ == "__main__":
    main()
