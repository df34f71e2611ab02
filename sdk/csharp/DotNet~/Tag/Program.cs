// Tag in a terminal, against the repository's own game. The rules are in extensions/tag.lua.
//
//   dotnet run --project sdk/csharp/DotNet~/Tag -- [URL] [NAME]

using System;
using System.Threading;
using System.Threading.Tasks;

namespace Innkeep.Tag;

internal static class Program
{
    private const int FrameMs = 16;

    private static int Main(string[] args)
    {
        try
        {
            using var client = new Client(new ClientOptions
            {
                Url = args.Length > 0 ? args[0] : "http://127.0.0.1:8080",
                Zone = "tag",
                Name = args.Length > 1 ? args[1] : null,
            });
            Play(client);
            return 0;
        }
        catch (InnkeepException error)
        {
            Console.Error.WriteLine($"{error.Code}: {error.Message}");
            return 1;
        }
    }

    private static void Play(Client client)
    {
        Finish(client, client.ConnectAsync());
        var joining = client.JoinTypeAsync("tag");
        Finish(client, joining);
        var room = joining.Result;
        Console.WriteLine($"Joined as {client.User.Name} over {client.Transport}.");

        InnkeepException? failure = null;
        client.Closed += error => failure = error;
        var steering = new Steering(room, client.User.Id);
        var screen = new Screen(client, room);
        var scene = room.CreateScene(new SceneOptions
        {
            Predict = new PredictOptions
            {
                Kind = "runner",
                Input = steering.Fill,
                Step = (runner, input, dt) => Run(runner, input, dt, room.Vars),
            },
        });
        while (!room.HasLeft && steering.ReadKeys())
        {
            client.Poll();
            scene.Update();
            screen.Draw(scene);
            Thread.Sleep(FrameMs);
        }
        Finish(client, client.CloseAsync());
        if (failure != null) throw failure;
    }

    /// <summary>The same step as `on_input` takes. Where the two differ, the server's counts.</summary>
    private static void Run(ValueMap runner, ValueMap input, double dt, Value vars)
    {
        var arena = vars["arena"];
        var (dx, dy, radius) = (input["dx"].AsDouble(), input["dy"].AsDouble(), arena["radius"].AsDouble());
        double speed = arena[runner["owner"] == vars["it"] ? "it_speed" : "speed"].AsDouble();
        double stride = speed * dt / Math.Max(1, Math.Sqrt((dx * dx) + (dy * dy)));
        runner["x"] = Math.Clamp(runner["x"].AsDouble() + (dx * stride), radius, arena["width"].AsDouble() - radius);
        runner["y"] = Math.Clamp(runner["y"].AsDouble() + (dy * stride), radius, arena["height"].AsDouble() - radius);
    }

    /// <summary>A task ends only while its client is polled.</summary>
    private static void Finish(Client client, Task task)
    {
        for (client.Poll(); !task.IsCompleted; client.Poll()) Thread.Sleep(1);
        task.GetAwaiter().GetResult();
    }
}
