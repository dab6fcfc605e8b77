"""The E-step over all the data, on this computer's threads or on a cluster."""

from collections.abc import Callable
from functools import partial, reduce
from itertools import batched
from operator import add

from earmark.cluster import Resident, has_cluster
from earmark.hmm.engine import (
    Chunk,
    Counts,
    Sequences,
    Streamed,
    count_all_paths,
    count_best_path,
    count_histories,
    map_chunks,
)
from earmark.hmm.training.model import Model

_SHARD = 8  # chunks that make a piece of work for a cluster


class Workload:
    """Sequences in chunks and, on a cluster, in shards of chunks that stay on its workers.

    Counts are added by shard everywhere, so that a cluster rounds as one computer does.
    """

    def __init__(self, sequences: Sequences, like: Model, is_viterbi: bool = False) -> None:
        self.frames, self.is_viterbi = len(sequences.frames), is_viterbi
        self._chunks = sequences.chunks(
            like.emission.chunk_frames(count_histories(like.chain.n_states, like.chain.memory), self.frames)
        )
        self._shards = -(-len(self._chunks) // _SHARD)
        self._resident = Resident(self._shard) if self._shards > 1 and has_cluster() else None
        # Runs that share a stream, or shards on a cluster, take turns; each then has every core.
        self.takes_turns = self._resident is not None or isinstance(sequences.frames, Streamed)

    def expect(self, model: Model) -> Counts:
        count = partial(count_best_path if self.is_viterbi else count_all_paths, model.chain, model.emission)
        if self._resident:
            jobs = [(shard, None) for shard in range(self._shards)]
            return reduce(add, self._resident.map(partial(_count_shard, count), jobs))
        if len(self._chunks) == 1:
            return count(self._chunks[0])
        shards = batched(map_chunks(count, self._chunks), _SHARD, strict=False)
        return reduce(add, (reduce(add, shard) for shard in shards))

    def _shard(self, shard: int) -> list[Chunk]:
        return [self._chunks[number].loaded() for number in range(len(self._chunks))[shard * _SHARD :][:_SHARD]]


def _count_shard(count: Callable[[Chunk], Counts], chunks: list[Chunk], _: None) -> Counts:
    return reduce(add, map(count, chunks))
