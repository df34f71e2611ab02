// Where to run: as the last arrow key says, or without a keyboard straight at the nearest other runner.

using System;
using System.Linq;

namespace Innkeep.Tag;

internal sealed class Steering(Room room, string myId)
{
    private (double X, double Y) _direction;

    /// <summary>
    /// Returns false once the player quits. A terminal does not tell of keys going up, so any other key stops.
    /// </summary>
    public bool ReadKeys()
    {
        while (!Console.IsInputRedirected && Console.KeyAvailable)
        {
            var key = Console.ReadKey(intercept: true).Key;
            if (key is ConsoleKey.Q or ConsoleKey.Escape) return false;
            _direction = key switch
            {
                ConsoleKey.LeftArrow => (-1, 0),
                ConsoleKey.RightArrow => (1, 0),
                ConsoleKey.UpArrow => (0, -1),
                ConsoleKey.DownArrow => (0, 1),
                _ => (0, 0),
            };
        }
        return true;
    }

    public void Fill(ValueMap input) => (input["dx"], input["dy"]) = Console.IsInputRedirected ? Chase() : _direction;

    private (double X, double Y) Chase()
    {
        var runners = room.Entities.Select(entry => entry.Value).ToList();
        var me = runners.Find(runner => runner["owner"] == myId);
        var (x, y) = runners.Where(runner => runner["owner"] != myId)
            .Select(runner =>
                (X: runner["x"].AsDouble() - me["x"].AsDouble(), Y: runner["y"].AsDouble() - me["y"].AsDouble()))
            .OrderBy(way => double.Hypot(way.X, way.Y))
            .FirstOrDefault();
        double distance = Math.Max(1, double.Hypot(x, y));
        return (Math.Clamp(x / distance, -1, 1), Math.Clamp(y / distance, -1, 1));
    }
}
