"""`textbayes cache`."""

import click

from textbayes.cli.console import show


@click.command()
@click.option("--clear", is_flag=True, help="Delete the vectors.")
def cache(clear: bool) -> None:
    """Show or clear the vectors that training with --encoder has kept."""
    from textbayes.encoders.cache import MOST_BYTES, cache_bytes, cache_folder, clear_cache

    if clear:
        clear_cache()
    if folder := cache_folder():
        show(f"{folder}: {cache_bytes() / 1e6:,.1f} MB of vectors, of at most {MOST_BYTES / 1e6:,.0f} MB")
    else:
        show("No vectors are kept, since TEXTBAYES_CACHE is off.")
