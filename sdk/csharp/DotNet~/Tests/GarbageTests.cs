// The hot path makes no garbage: moving entities arrive, the client is polled, a scene is read, and inputs go out.

using System;
using System.IO;
using System.Threading;

namespace Innkeep.Tests;

internal static class GarbageTests
{
    private const int QuietPatches = 100;
    private const int MaxFrames = 10_000;

    public static void PlayingMakesNoGarbage(Transport transport)
    {
        using var stage = new Stage();
        var client = stage.Guest(transport);
        var room = stage.Wait(client.JoinTypeAsync("field"));
        var scene = room.CreateScene(new SceneOptions
        {
            Angles = ["angle"],
            Predict = new PredictOptions
            {
                Input = input => input["dx"] = 1,
                Step = (hero, input, _) => hero["x"] = hero["x"].AsDouble() + input["dx"].AsDouble(),
            },
        });
        var (patches, sum) = (0, 0.0);
        room.Changed += _ => patches++;
        room.EntityChanged += (_, entity, _) => sum += entity["x"].AsDouble();
        room.Watch("vars.ticks", (ticks, _) => sum += ticks.AsDouble());

        // Buffers grow until they have met the worst delay, so this waits for a stretch in which none does.
        stage.Until(() =>
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            patches = 0;
            for (int frame = 0; patches < QuietPatches && frame < MaxFrames; frame++, Thread.Sleep(2))
            {
                client.Poll();
                scene.Update();
                foreach (var entity in scene.Entities) sum += entity.X;
            }
            return GC.GetAllocatedBytesForCurrentThread() == before;
        });
        Check.That(patches >= QuietPatches && scene.Entities.Count == 21
            && room.Entities[scene.Me!.Id]["x"].AsDouble() > 0);
    }

    /// <summary>What the connection's own threads do for each frame.</summary>
    public static void FramingMakesNoGarbage(Transport transport)
    {
        Framing framing = transport == Transport.Tcp ? new TcpFraming() : new WebSocketFraming();
        var input =
            new MemoryStream(Convert.FromHexString(transport == Transport.Tcp ? "00000004930003c0" : "8204930003c0"));
        var (frame, output, queue) = (new ByteBuffer(), new ByteBuffer(), new FrameQueue());
        long before = 0;
        for (int round = 0; round < 1000; round++)
        {
            if (round == 1) before = GC.GetAllocatedBytesForCurrentThread();
            input.Position = 0;
            framing.Read(input, frame);
            queue.Add(frame.Span, 0);
            queue.TakeFirst(frame);
            output.Clear();
            framing.Wrap(frame.Span, output);
        }
        Check.Equal(GC.GetAllocatedBytesForCurrentThread() - before, 0);
    }
}
