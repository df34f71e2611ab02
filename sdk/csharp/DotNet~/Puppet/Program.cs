// The puppet of tests/scenarios: reads commands from stdin, and polls every client on this one thread.

using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading;

namespace Innkeep.Puppet;

internal static class Program
{
    private const int PollMs = 2;

    private static readonly Dictionary<string, Player> Players = [];

    public static void Write(ValueMap line) => Console.WriteLine(line);

    private static void Main()
    {
        Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false, false);
        using var lines = new BlockingCollection<string>();
        new Thread(() =>
        {
            while (Console.ReadLine() is { } line) lines.Add(line);
            lines.CompleteAdding();
        }).Start();
        while (!lines.IsCompleted)
        {
            if (lines.TryTake(out string? line, PollMs)) Run(Value.FromJson(line));
            foreach (var player in Players.Values.ToList()) player.Client.Poll();
        }
    }

    private static async void Run(Value command)
    {
        string name = command["client"].AsText()!;
        try
        {
            if (command["do"] == "connect") Players[name] = new Player(name, command);
            Write(new() { ["id"] = command["id"], ["ok"] = await Players[name].Do(command) });
        }
        catch (InnkeepException error)
        {
            Write(new()
            {
                ["id"] = command["id"],
                ["error"] = new ValueMap { ["code"] = error.Code, ["message"] = error.Message },
            });
        }
        if (command["do"] == "logout") Players.Remove(name);
    }
}
