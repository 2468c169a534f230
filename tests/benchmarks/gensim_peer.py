"""gensim in its fastest mode: gensim_peer.py CORPUS ARCH LAYER SEED THREADS OUT.bin"""

import sys
import time

from gensim.models import Word2Vec

corpus, arch, layer, seed, threads, out = sys.argv[1:]
model = Word2Vec(
    sg=arch == "skipgram",
    hs=layer == "hs",
    negative=5 if layer == "ns" else 0,
    alpha=0.025 if arch == "skipgram" else 0.05,
    seed=int(seed),
    workers=int(threads),
)
model.build_vocab(corpus_file=corpus)
began = time.perf_counter()
model.train(corpus_file=corpus, total_words=model.corpus_total_words, epochs=5)
print(f"Training took {time.perf_counter() - began:.2f} seconds")
model.wv.save_word2vec_format(out, binary=True)
