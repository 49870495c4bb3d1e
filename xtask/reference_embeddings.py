"""Prints what sentence-transformers makes of some texts: python reference_embeddings.py MODEL > embeddings.jsonl"""

import json
import sys

TEXTS = [
    "Use pnpm, not npm.",
    "When adding a migration, never drop a column in the same release that stops using it.",
    "改支付逻辑时，金额一律用整数分，不要用浮点数。",
    "帮我把 src/api/client.ts 里的 retry 改成指数退避（最多３次）",
    "cd web && pnpm test --run 2>&1 | tail -n 20",
    "Ｆｕｌｌ－ｗｉｄｔｈ ﬁle names,\ttabs\nand\u00a0odd   spaces… ① ㎒",
    "Cafe\u0301 déjà vu: bitte prüfe die Größe, пожалуйста 🙂🦀",
    "テストを書いてください。데이터베이스 연결이 끊어집니다",
    "x",
    "The checkout page hangs when a coupon has expired, and the logs say nothing. " * 12,
]


def main() -> None:
    from sentence_transformers import SentenceTransformer  # type: ignore[import-not-found]

    model = SentenceTransformer(sys.argv[1], device="cpu")
    model.max_seq_length = 64
    for text, vector in zip(TEXTS, model.encode(TEXTS, normalize_embeddings=True), strict=True):
        row = {"text": text, "thousandths": [round(float(value) * 1000) for value in vector]}
        print(json.dumps(row, ensure_ascii=False, separators=(",", ":")))


if __name__ == "__main__":
    main()
