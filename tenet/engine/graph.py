"""The DAG of jobs: whether it is sound, and in what order to work through it. No clock, disk or git."""

import heapq
from collections.abc import Collection, Mapping

import networkx

from tenet.errors import TenetError, suggest
from tenet.records.job import Job
from tenet.records.plan import Plan


def _graph(jobs: Mapping[str, Job]) -> "networkx.DiGraph[str]":
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(jobs)
    graph.add_edges_from((need, job.id) for job in jobs.values() for need in job.needs if need in jobs)
    return graph


def validate(plan: Plan) -> None:
    for job in plan.jobs.values():
        source = f"{plan.folder}/jobs/{job.id}.md"
        for need in job.needs:
            if need == job.id:
                raise TenetError(f"{source}: `{need}` needs itself.", hint="Remove it from `needs`.")
            if need not in plan.jobs:
                raise TenetError(f"{source} needs `{need}`, an unknown job.", hint=suggest(need, plan.jobs))
    covered = {name: job.id for job in plan.jobs.values() if job.state == "waiting" for name in job.covers}
    defined = set(plan.spec.requirements())
    for name, job_id in covered.items():
        if name.upper() not in defined and not plan.spec.mentions(name):
            raise TenetError(
                f"{plan.folder}/jobs/{job_id}.md covers `{name}`, which is not in spec.md.",
                hint=suggest(name, defined) if defined else f"Add a line such as `- {name}: ...` to spec.md.",
            )
    for name, scenario in plan.scenarios.items():
        for job_id in scenario.jobs:
            if job_id not in plan.jobs:
                raise TenetError(
                    f"{plan.folder}/scenarios/{name}.md names `{job_id}`, an unknown job.",
                    hint=suggest(job_id, plan.jobs),
                )
    if (first := plan.harness.bootstrap) and first not in plan.jobs:
        raise TenetError(
            f"{plan.folder}/harness.md: `bootstrap` names `{first}`, an unknown job.",
            hint=suggest(first, plan.jobs),
        )
    graph = _graph(plan.jobs)
    if not networkx.is_directed_acyclic_graph(graph):
        knot = next(part for part in networkx.strongly_connected_components(graph) if len(part) > 1)
        cycle = [job for job, _ in networkx.find_cycle(graph.subgraph(knot).reverse(), min(knot))]
        raise TenetError(
            f"{plan.folder}/jobs/{cycle[0]}.md is in a cycle: {' needs '.join([*cycle, cycle[0]])}.",
            hint="Remove one of those `needs`.",
        )


def longest_chain(jobs: Mapping[str, Job]) -> list[str]:
    return list(networkx.dag_longest_path(_graph(jobs)))


def waves(jobs: Mapping[str, Job]) -> list[list[str]]:
    """Each holds the jobs that could start once all of the waves before it have landed."""
    return [sorted(wave) for wave in networkx.topological_generations(_graph(jobs))]


class Schedule:
    """Hands out jobs whose needs have all landed, the longest remaining chain first."""

    def __init__(self, jobs: Mapping[str, Job], landed: Collection[str]) -> None:
        self._graph = _graph({name: job for name, job in jobs.items() if name not in landed})
        self.rank: dict[str, int] = {}
        for job in reversed(list(networkx.topological_sort(self._graph))):
            self.rank[job] = 1 + max((self.rank[later] for later in self._graph.successors(job)), default=0)
        self._ready: list[tuple[int, int, str]] = []
        for job in self._graph:
            self.offer(job)

    def offer(self, job: str) -> None:
        """Queue a job, if it waits for no other."""
        if job in self._graph and not self._graph.in_degree(job):
            heapq.heappush(self._ready, (-self.rank[job], -len(self._graph.succ[job]), job))

    def take(self, rival: str | None = None) -> str | None:
        """The best ready job, unless `rival` heads a longer chain."""
        if not self._ready or (rival and self.rank[rival] > -self._ready[0][0]):
            return rival
        return heapq.heappop(self._ready)[2]

    def needs(self, job: str) -> list[str]:
        """Those that have not landed."""
        return list(self._graph.predecessors(job)) if job in self._graph else []

    def freed_by(self, jobs: Collection[str]) -> list[str]:
        """The jobs that would be ready if these landed, best first."""
        later = {after for job in jobs if job in self._graph for after in self._graph.successors(job)}
        freed = [job for job in later if all(need in jobs for need in self.needs(job))]
        return sorted(freed, key=lambda job: (-self.rank[job], job))

    def landed(self, job: str) -> None:
        if job in self._graph:
            dependents = list(self._graph.successors(job))
            self._graph.remove_node(job)
            for dependent in dependents:
                self.offer(dependent)
