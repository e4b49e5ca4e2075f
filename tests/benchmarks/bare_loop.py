"""The yardstick for a batch: one plain SDK call for each line of a file, 16 at once."""

import asyncio
import json
import sys
from pathlib import Path

import anthropic


async def main(requests):
    client, turn = anthropic.AsyncAnthropic(), asyncio.Semaphore(16)

    async def judge(request):
        async with turn:
            return json.loads((await client.messages.create(**request)).content[0].text)

    print(len(await asyncio.gather(*map(judge, requests))))


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_bytes())))
