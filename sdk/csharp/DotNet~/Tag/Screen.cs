// Draws the match in characters. Where the output is no terminal, it only says who is it.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Innkeep.Tag;

internal sealed class Screen(Client client, Room room)
{
    private const int Columns = 48;
    private const int Rows = 18;
    private const string Home = "\u001b[H";
    private const string ClearRest = "\u001b[J";
    private const string EndOfLine = "\u001b[K\n";

    private string _shown = "";

    public void Draw(Scene scene)
    {
        string picture = Console.IsOutputRedirected
            ? Status()
            : Home + string.Join(EndOfLine, [.. Arena(scene), Status(), Scores(), "Arrows run, space stops, Q quits."])
                + ClearRest;
        if (picture != _shown) Console.WriteLine(_shown = picture);
    }

    private string Status() => room.Vars["it"].AsText() switch
    {
        _ when client.State == ClientState.Reconnecting => "Reconnecting...",
        null => "Waiting for a second player...",
        var it when it == client.User.Id => "You are it. Catch somebody!",
        var it => $"Run! {room.Users[it]["name"].AsText()} is it.",
    };

    private string Scores() =>
        string.Join("   ", room.Users.Select(user => $"{user.Value["name"].AsText()} {user.Value["vars"]["score"]}"));

    private IEnumerable<string> Arena(Scene scene)
    {
        var arena = room.Vars["arena"];
        char[][] cells = [.. Enumerable.Range(0, Rows).Select(_ => new string('.', Columns).ToCharArray())];
        foreach (var runner in scene.Entities)
        {
            int row = Math.Clamp((int)(runner.Y / arena["height"].AsFloat() * Rows), 0, Rows - 1);
            int column = Math.Clamp((int)(runner.X / arena["width"].AsFloat() * Columns), 0, Columns - 1);
            cells[row][column] = runner == scene.Me ? '@' : room.Vars["it"] == runner.Owner ? 'X' : 'o';
        }
        return cells.Select(row => new string(row));
    }
}
