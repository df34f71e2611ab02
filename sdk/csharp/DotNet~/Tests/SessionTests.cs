// Resuming, timers, listeners and media marks, on a virtual clock.

using System;
using System.Collections.Generic;
using System.Linq;

namespace Innkeep.Tests;

internal static class SessionTests
{
    public static void AnExactResumeSendsAgainOnlyWhatNeverArrived()
    {
        var bench = new Bench();
        bench.Room.Send("taken");
        bench.Room.Input(1);
        var lost = bench.Room.CallAsync("lost");
        bench.Cut(() => bench.Room.Send("later"));
        Check.Equal(bench.Sent[0], Check.Json("{'op':'resume','id':1,'token':'t','received':1,'stream':0}"));
        bench.Say("[0,1,{'received':2}]");
        Check.Equal(string.Join(' ', bench.Sent.Skip(1).Select(sent => sent["cmd"].AsText())), "lost later");
        bench.Say("[0,4,7]");
        Check.That(lost.IsCompletedSuccessfully && lost.Result == 7);
    }

    public static void AFreshResumeRenewsTheViewAndAsksForMediaAgain()
    {
        var (bench, changes) = (new Bench(), new List<Value>());
        bench.Room.Watch("vars.round", (value, _) => changes.Add(value));
        bench.Room.Media.PublishAsync("voice");
        bench.Room.Media.SubscribeAsync("voice");
        bench.Say([.. Bench.Pack("[0,4,null]"), .. Bench.Pack("[0,5,null]")]);
        var unanswered = bench.Room.CallAsync("buy");
        bench.Cut();
        bench.Say("{'re':1,'error':{'code':'resume_expired'}}");
        bench.Say($"[0,1,{Bench.Login},'rooms':['r.1']}}]");
        Check.Equal(Check.CodeOf(unanswered), "outcome_unknown");
        bench.Say("{'ev':'joined','room':'r.1','time':9,'view':{'vars':{'round':2}}}");
        Check.Equal(changes.Single(), 2);
        Check.Equal(string.Join(' ', bench.Sent.Select(sent => sent["op"].AsText())),
            "resume resume status subscribe publish");
    }

    public static void SilenceDropsTheLinkButAPausedGameDoesNot()
    {
        var bench = new Bench();
        bench.Pass(60_000);
        for (int second = 0; second < 7; second++) bench.Pass(1000);
        Check.Equal(bench.Client.State, ClientState.Connected);
        bench.Pass(1000);
        Check.Equal(bench.Client.State, ClientState.Reconnecting);
    }

    public static void SimulatedLagDelaysBothWays()
    {
        var bench = new Bench();
        bench.Client.Simulate(new NetworkConditions(roundTripMs: 200));
        var ping = bench.Client.PingAsync();
        bench.Pass(99);
        Check.Equal(bench.Sent.Count, 0);
        bench.Pass(1);
        bench.Say($"[0,{bench.Sent[0]["id"]},null]");
        bench.Pass(100);
        Check.That(ping.IsCompletedSuccessfully && ping.Result == 200);
    }

    public static void AListenerThatThrowsStopsNoOther()
    {
        var (bench, heard) = (new Bench(), new List<string>());
        bench.Room.EntityAdded += (_, _) => throw new FormatException();
        bench.Room.EntityAdded += (id, _) => heard.Add(id);
        bench.Room.Watch("entities.e.1.x", (value, old) => heard.Add($"{old}>{value}"));
        bench.Patch("{'e.1':{'x':1}}");
        bench.Patch("{'e.1':{'y':1}}");
        bench.Patch("{'e.1':{'x':2}}");
        Check.Equal(string.Join(' ', heard), "e.1 null>1 1>2");
        Check.That(bench.Logged.Count == 1 && bench.Client.State == ClientState.Connected);
    }

    public static void ClosedIsTheLastEventEvenIfAListenerDisposes()
    {
        var (bench, heard) = (new Bench(), new List<string>());
        bench.Room.EntityAdded += (_, _) => bench.Client.Dispose();
        bench.Room.Changed += _ => heard.Add("changed");
        bench.Room.Left += (reason, _) => heard.Add(reason);
        bench.Client.Closed += _ => heard.Add("closed");
        var call = bench.Room.CallAsync("buy");
        bench.Patch("{'e.1':{'x':1}}");
        Check.Equal(string.Join(' ', heard), "left closed");
        Check.That(Check.CodeOf(call) == "outcome_unknown" && bench.Sent[^1]["op"] == "logout");
    }

    public static void AnAwaitGoesOnWithinPollAndMissesNoGreeting()
    {
        var bench = new Bench();
        var (thread, greeting) = (0, "");
        async void Enter()
        {
            var room = await bench.Client.JoinAsync("lobby");
            thread = Environment.CurrentManagedThreadId;
            room.MessageReceived += message => greeting = message.Name;
        }
        Enter();
        bench.Say([.. Bench.Pack("[0,4,{'room':'r.2','view':{}}]"), .. Bench.Pack("[2,'r.2','hello',null,null]")]);
        Check.Equal(thread, Environment.CurrentManagedThreadId);
        bench.Client.Poll();
        Check.Equal(greeting, "hello");
    }

    public static void MarksAreAnsweredAndAnOverdueOneDropsFramesUntilAKey()
    {
        var bench = new Bench();
        var media = bench.Room.Media;
        media.PublishAsync("camera");
        bench.Say("[0,4,null]");
        bench.Say([0xc1, .. Bench.Pack("[5,9]")]);
        Check.Equal(bench.Sent[^1], Check.Json("[6,9]"));
        Check.That(media.Send("camera", [1], 0));
        bench.Pass(1);
        Check.Equal(bench.Sent[^1], Check.Json("[5,1]"));
        bench.Pass(300);
        Check.That(!media.Send("camera", [1], 1));
        bench.Say([0xc1, .. Bench.Pack("[6,1]")]);
        Check.That(!media.Send("camera", [1], 2, isKey: false) && media.Send("camera", [1], 3)
            && media.Send("camera", [1], 4, isKey: false));
    }
}
