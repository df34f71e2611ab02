// Publications and subscriptions, on a virtual clock.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Innkeep.Tests;

internal static class MediaTests
{
    public static void WhatIsAskedForDuringAnOutageIsNotUndoneByTheRenewal()
    {
        var bench = OnAir();
        ResumeFresh(bench, () => AskAnew(bench));
        AnswerAll(bench);
        Check.Equal(Asked(bench), "publish \"new\", subscribe [\"u.3\"]");
        Check.That(!bench.Room.Media.Send("voice", [1], 0, isKey: false) && bench.Room.Media.Send("voice", [1], 1));
    }

    public static void IfThatIsRefusedTheOldOnesAreRenewed()
    {
        var bench = OnAir();
        ResumeFresh(bench, () => AskAnew(bench));
        AnswerAll(bench, refusal: "too_large");
        Check.Equal(Asked(bench), "publish \"old\", subscribe [\"u.2\"]", "what followed the refusals");
    }

    public static void ARefusedRenewalEndsThemAndIsReportedOnce()
    {
        var (bench, ended) = (OnAir(), new List<string>());
        bench.Room.Media.Unpublished += ended.Add;
        ResumeFresh(bench);
        AnswerAll(bench, refusal: "denied");
        ResumeFresh(bench);
        Check.Equal((Asked(bench), ended.Single(), bench.Logged.Count), ("", "voice", 2));
    }

    public static void OnlyAFramesOwnBytesCountAgainstTheLimit()
    {
        var bench = OnAir();
        var (media, most) = (bench.Room.Media, bench.Client.Limits.MessageBytes);
        Check.That(media.Send("voice", new byte[most], 0));
        Check.Equal(Check.Throws<InnkeepException>(() => media.Send("voice", new byte[most + 1], 1)).Code, "too_large");
    }

    public static void ADottedPathReachesOnePublisher()
    {
        var (bench, codecs) = (new Bench(), new List<Value>());
        bench.Room.Watch("streams.voice.u.2.codec", (codec, _) => codecs.Add(codec));
        bench.Say("[1,'r.1',0,{'streams':{'voice':{'u.2':{'codec':'opus'}}}}]");
        Check.Equal(codecs.Single(), "opus");
    }

    private static Bench OnAir()
    {
        var bench = new Bench();
        bench.Room.Media.PublishAsync("voice", new ValueMap { ["codec"] = "old" });
        bench.Room.Media.SubscribeAsync("voice", ["u.2"]);
        AnswerAll(bench);
        return bench;
    }

    private static void AskAnew(Bench bench)
    {
        bench.Room.Media.PublishAsync("voice", new ValueMap { ["codec"] = "new" });
        bench.Room.Media.SubscribeAsync("voice", ["u.3"]);
    }

    private static void ResumeFresh(Bench bench, Action? meanwhile = null)
    {
        bench.Cut(meanwhile);
        bench.Say("{'re':1,'error':{'code':'resume_expired'}}");
        bench.Say($"[0,1,{Bench.Login},'rooms':['r.1']}}]");
        bench.Say("{'ev':'joined','room':'r.1','time':9,'view':{'vars':{}}}");
    }

    /// <summary>Requests that are refused are taken off the list of those sent.</summary>
    private static void AnswerAll(Bench bench, string? refusal = null)
    {
        var requests = MediaRequests(bench).ToList();
        if (refusal != null) bench.Sent.Clear();
        foreach (var id in requests.Select(request => request["id"]))
        {
            bench.Say(refusal == null ? $"[0,{id},null]" : $"{{'re':{id},'error':{{'code':'{refusal}'}}}}");
        }
    }

    private static IEnumerable<Value> MediaRequests(Bench bench) => bench.Sent.Where(sent => sent["stream"] == "voice");

    private static string Asked(Bench bench) => string.Join(", ", MediaRequests(bench).Select(sent =>
        $"{sent["op"].AsText()} {(sent["op"] == "publish" ? sent["info"]["codec"] : sent["users"])}"));
}
