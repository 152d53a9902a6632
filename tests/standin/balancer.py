"""A stand-in for a load balancer. Usage: balancer.py OWN_ADDRESS NODE..."""

import asyncio
import contextlib
import sys

PORT = 6443


async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError), contextlib.closing(sink):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Hand a connection to the first node that takes it."""
    for node in sys.argv[2:]:
        try:
            answers, requests = await asyncio.wait_for(
                asyncio.open_connection(node, PORT), 0.5
            )
        except OSError:
            continue
        await asyncio.gather(pump(reader, requests), pump(answers, writer))
        break
    writer.close()


async def main() -> None:
    server = await asyncio.start_server(serve, sys.argv[1], PORT)
    await server.serve_forever()


asyncio.run(main())
