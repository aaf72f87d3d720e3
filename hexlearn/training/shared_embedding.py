"""Share the work of a pretrained encoder among the processes of a run."""

from functools import partial
from typing import Any

from torch import distributed

from hexlearn.data.columns import Columns
from hexlearn.encoders.embedder import Embedder
from hexlearn.encoders.embedding_cache import EmbeddingCache
from hexlearn.encoders.registry import encoder_name
from hexlearn.nn.devices import CPU
from hexlearn.nn.pretrained import Embedding
from hexlearn.progress import Progress
from hexlearn.settings import PRETRAINED, Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job


def embed_in_shares(dataset: Dataset, settings: Settings, job: Job, progress: Progress) -> None:
    """Fill each machine's cache with all rows, of which each process embeds only its share."""
    group = job.group
    if group.size == 1 or not settings.encoder.startswith(PRETRAINED):
        return
    cache, own = group.together(partial(_own_share, dataset, settings, job, progress))
    for rank in range(group.size):
        share: list[Any] = [own]
        distributed.broadcast_object_list(share, rank, device=CPU)
        if group.local_rank == 0 and rank != group.rank:
            cache.write([*share[0]], [*share[0].values()])
    group.together(lambda: None)  # nobody reads the cache before it is whole


def _own_share(
    dataset: Dataset, settings: Settings, job: Job, progress: Progress
) -> tuple[EmbeddingCache, dict[str, Embedding]]:
    assert dataset.data is not None
    columns = Columns.fit(dataset.data.features)
    name = encoder_name(columns, settings)
    embedder = Embedder.named(name, columns.holds, progress, settings.prompt)
    parts = filter(None, (dataset.data, dataset.valid))
    texts = {text for part in parts for text in columns.documents(part.features)}
    # Dealt out by length, so that the shares take equally long.
    own = sorted(texts, key=lambda text: (len(text), text))[job.group.rank :: job.group.size]
    cache = embedder.cache(job.device)
    return cache, embedder.through(cache, own, job.device, progress)
