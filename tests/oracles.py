"""Slow, obvious versions of the methods, which share no code with the fast ones.

A subject is a list of writings, and a document is a list of terms.
"""

import math
import re
from collections import Counter, defaultdict

import networkx as nx


def words(text):
    spaced = re.sub(r"([\u4e00-\u9fff])", r" \1 ", text)
    return re.findall(r"\w+(?:'\w+)*", spaced.lower().replace("’", "'"))


def char3(text):
    text = " ".join(text.lower().split())
    return [text[i : i + 3] for i in range(len(text) - 2)]


def document(writings):
    return [word for writing in writings for word in words(writing)]


def chunked(writings, chunk):
    """The writings up to and including a chunk."""
    return writings if chunk == 10 else writings[: max(len(writings) // 10, 1) * chunk]


def term_vectors(concepts, eq3="raw", vocabulary=None):
    """`concepts` is a list of lists of documents."""
    w = defaultdict(lambda: [0.0] * len(concepts))
    for j, documents in enumerate(concepts):
        for terms in documents:
            for term, tf in Counter(terms).items():
                if vocabulary is None or term in vocabulary:
                    w[term][j] += math.log2(1 + tf / len(terms))
    totals = [sum(row[j] for row in w.values()) for j in range(len(concepts))]
    vectors = {}
    for term, row in w.items():
        scaled = [value / total if total else 0 for value, total in zip(row, totals, strict=True)]
        vectors[term] = [value / sum(scaled if eq3 == "normalised" else row) for value in scaled]
    return vectors


def document_vector(terms, vectors, concepts):
    known = [(vectors[term], tf) for term, tf in Counter(terms).items() if term in vectors]
    return [sum(vector[j] * tf / len(terms) for vector, tf in known) for j in range(concepts)]


def tvt_concepts(positives, negatives, f):
    """Negatives, the positives' first f prefixes, then their whole histories."""
    partial = [[document(chunked(subject, chunk)) for subject in positives] for chunk in range(1, f + 1)]
    return [[document(s) for s in negatives], *partial, [document(s) for s in positives]]


def graph(writings, split):
    result = nx.Graph()
    for terms in map(split, writings):
        result.add_nodes_from(terms)
        for i, term in enumerate(terms):
            for neighbour in terms[i + 1 : i + 3]:
                if result.has_edge(term, neighbour):
                    result[term][neighbour]["weight"] += 1
                else:
                    result.add_edge(term, neighbour, weight=1)
    return result


def prototype(graphs, mean="present"):
    result = nx.Graph()
    for member in graphs:
        result.add_nodes_from(member)
        for a, b, weight in member.edges(data="weight"):
            if not result.has_edge(a, b):
                result.add_edge(a, b, total=0, holders=0)
            result[a][b]["total"] += weight
            result[a][b]["holders"] += 1
    for _, _, edge in result.edges(data=True):
        edge["weight"] = edge["total"] / (edge["holders"] if mean == "present" else len(graphs))
    result.graph["size"] = result.number_of_edges()
    return result


def similarities(doc, model):
    """CS, VS, NVS and Dice of a document's graph and a prototype."""
    pairs = [(w, model[a][b]["weight"]) for a, b, w in doc.edges(data="weight") if model.has_edge(a, b)]
    r = sum(min(pair) / max(pair) for pair in pairs)
    smaller, larger = sorted([doc.number_of_edges(), model.graph["size"]])
    nodes = len(doc) + len(model)
    dice = 2 * sum(node in model for node in doc) / nodes if nodes else 0
    return [len(pairs) / smaller, r / larger, r / smaller, dice] if smaller else [0, 0, 0, dice]
