"""CTranslate2 behind a plain FastAPI route: MODEL PREFIX WORKERS. It prints its address."""

import socket
import sys

import ctranslate2
import sentencepiece
import uvicorn
from fastapi import Body, FastAPI

model, prefix, workers = sys.argv[1:]
pieces = sentencepiece.SentencePieceProcessor(model_file=f"{model}/spiece.model")
translator = ctranslate2.Translator(
    model, compute_type="int8", inter_threads=int(workers), intra_threads=1
)
app = FastAPI()


@app.post("/translate")
def translate(q: str = Body(embed=True)) -> dict[str, str]:
    source = [*pieces.encode(prefix + q, out_type=str), "</s>"]
    [result] = translator.translate_batch([source], beam_size=4, max_decoding_length=300)
    return {"translatedText": pieces.decode(result.hypotheses[0])}


listener = socket.create_server(("127.0.0.1", 0))
print(f"serving on http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
