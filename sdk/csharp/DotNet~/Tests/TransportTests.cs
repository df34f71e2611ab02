// TLS, the choice of a transport, and media, against the real server.

using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography;

namespace Innkeep.Tests;

internal static class TransportTests
{
    public static void TlsWorksOnlyWithATrustedCertificate(Transport transport)
    {
        using var stage = new Stage(hasTls: true);
        var client = stage.Guest(transport);
        Check.That(stage.Url.StartsWith("https:", StringComparison.Ordinal) && client.Transport == transport);
        var args = new ValueMap { ["bytes"] = new byte[50_000] };
        Check.Equal(stage.Wait(client.CallAsync("echo", args)), args);
        var wary = stage.Make(options => (options.Transports, options.CertificateValidation) = ([transport], null));
        Check.Equal(stage.Refusal(wary.ConnectAsync()), "connection_failed");
    }

    public static void TcpIsPreferredWhereItIsOffered()
    {
        using var stage = new Stage();
        // With the clock stopped, a slow machine cannot make TCP lose its turn.
        Check.Equal(stage.Connect(options => options.Clock = () => 0).Transport, Transport.Tcp);
    }

    public static void WithoutTcpItTakesAWebSocket()
    {
        using var stage = new Stage(hasTcp: false);
        Check.Equal(stage.Connect(_ => { }).Transport, Transport.WebSocket);
        Check.Equal(stage.Refusal(stage.Make(options => options.Transports = [Transport.Tcp]).ConnectAsync()),
            "connection_failed");
    }

    public static void ASilentListOfTransportsGivesWayToAWebSocketAfterASecond()
    {
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        double now = 0;
        using var client =
            new Client(new ClientOptions { Url = $"http://{listener.LocalEndpoint}/game/ws", Clock = () => now });
        client.ConnectAsync();
        using var first = new StreamReader(listener.AcceptTcpClient().GetStream());
        Check.Equal(first.ReadLine(), "GET /game/transports HTTP/1.1");
        now = 1000;
        client.Poll();
        using var second = new StreamReader(listener.AcceptTcpClient().GetStream());
        Check.Equal(second.ReadLine(), "GET /game/ws HTTP/1.1");
    }

    public static void MediaFlowsPastManyMarksUntilAMute(Transport transport)
    {
        using var stage = new Stage();
        var (ann, bob) = (stage.Guest(transport), stage.Guest(transport));
        var (speaker, hearer) = (stage.Wait(ann.JoinAsync("lobby")).Media, stage.Wait(bob.JoinAsync("lobby")).Media);
        byte[] data = RandomNumberGenerator.GetBytes(8000);
        var (heard, ended) = (0, "");
        hearer.FrameReceived += frame =>
        {
            Check.That(frame.From == ann.User.Id && frame.Time == 7 && frame.IsKey
                && frame.Data.Span.SequenceEqual(data));
            heard += data.Length;
        };
        speaker.Unpublished += stream => ended = stream;
        stage.Wait(hearer.SubscribeAsync("voice"));
        stage.Wait(speaker.PublishAsync("voice", new ValueMap { ["codec"] = "raw" }));
        var pace = Stopwatch.StartNew();
        // Over twice what either side lets be under way without an answer.
        stage.Until(() =>
        {
            if (pace.ElapsedMilliseconds >= 10 && speaker.Send("voice", data, 7)) pace.Restart();
            return heard > 600_000;
        });
        Check.Equal(hearer.Publishers("voice")[ann.User.Id]["codec"], "raw");
        stage.Wait(stage.Account("Mod", "moderator").Moderation.MuteAsync(ann.User.Id));
        stage.Until(() => ended == "voice" && ann.Account.IsMuted);
        Check.That(!speaker.Send("voice", data, 7));
    }
}
