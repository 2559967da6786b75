using Suite;
using Xunit;

[assembly: AssemblyFixture(typeof(AssemblyFixture))]

namespace Suite;

public sealed class AssemblyFixture : IDisposable
{
    public AssemblyFixture() => Probe.StartAssembly();
    public void Dispose() => Probe.StopAssembly();
}

public class Basics
{
    [Fact] public void Passes() => Probe.Ran(this);
    [Fact] public void Asserts() { Probe.Ran(this); Assert.False(Probe.Has("failures")); }
    [Fact(Skip = "not today")] public void Skipped() => Probe.Ran(this);
    [Fact(Explicit = true)] public void OnRequest() => Probe.Ran(this);
    [Fact(DisplayName = "Größe 日本語 🐈")] public void Renamed() => Probe.Ran(this);
    [Fact, Trait("Category", "Fast"), Trait("Category", "Db")] public void TwoCategories() => Probe.Ran(this);
    [Fact, Trait("Category", "Fast"), Trait("Priority", "1")] public void OneCategory() => Probe.Ran(this);
    [Fact] public void Prints() { Probe.Ran(this); TestContext.Current.TestOutputHelper!.WriteLine("said by Prints"); }

    [Fact(Timeout = 60_000)]
    public async Task InTime() { Probe.Ran(this); await Task.Yield(); }
}

public class Limits
{
    public static bool Failing => Probe.Has("failures");

    [Fact(Timeout = 500, Skip = "needs the fault", SkipUnless = nameof(Failing))]
    public async Task TimesOut() { Probe.Ran(this); await Task.Delay(Timeout.Infinite); }
}

public class OnlyExplicit
{
    [Fact(Explicit = true)] public void Alone() => Probe.Ran(this);
}

public class Rows
{
    public static IEnumerable<object[]> OpaqueRows()
    {
        if (Environment.CommandLine.Contains("-list"))
            Console.Write("a data source may print into the listing");
        return [[new Opaque(1)], [new Opaque(2)], [new Opaque(3)]];
    }

    public static IEnumerable<TheoryDataRow<int>> MarkedRows() =>
        [new(1), new(2) { Explicit = true }, new TheoryDataRow<int>(3).WithTrait("Category", "Db")];

    public static IEnumerable<TheoryDataRow<Opaque>> MarkedOpaqueRows() =>
        [new(new Opaque(1)), new(new Opaque(2)) { Explicit = true }];

    [Theory, InlineData(1), InlineData(2), InlineData(3)]
    public void Inline(int row) => Probe.Ran(this, row);

    [Theory, InlineData(7), InlineData(7)]
    public void Twins(int row) => Probe.Ran(this, row);

    [Theory, MemberData(nameof(OpaqueRows))]
    public void Folded(Opaque row)
    {
        Probe.Ran(this, row.Number());
        if (row.Number() == 2)
        {
            Probe.CrashLateOn("row-crash");
            Probe.FailOn("failures");
        }
    }

    [Theory, MemberData(nameof(Probe.VolatileRows), MemberType = typeof(Probe))]
    public void Volatile(string kind, string value)
    {
        Probe.Ran(this, kind);
        Assert.NotEmpty(value);
        if (kind == "guid")
            Probe.FailOn("failures");
    }

    [Theory, MemberData(nameof(MarkedRows))]
    public void Marked(int row) => Probe.Ran(this, row);

    [Theory, MemberData(nameof(MarkedOpaqueRows))]
    public void MarkedFolded(Opaque row) => Probe.Ran(this, row.Number());

    [Theory, InlineData("a|b&c=d!e~f"), InlineData("back\\slash"), InlineData("say \"hi\" (twice).")]
    public void Odd(string text) => Probe.Ran(this, text);
}

public class Many
{
    [Theory, MemberData(nameof(Probe.ManyRows), MemberType = typeof(Probe))]
    public void Case(int row) => Probe.Ran(this, row);
}

public class Outer
{
    [Fact] public void Outside() => Probe.Ran(this);

    public class Inner
    {
        [Fact] public void Inside() => Probe.Ran(this);
    }
}

public abstract class Base<T>
{
    [Fact] public void Inherited() => Probe.Ran(this, typeof(T).Name);
}

public class OfInt : Base<int>;

public class OfString : Base<string>;

public class Größe
{
    [Fact] public void Mißt() => Probe.Ran(this);
    [Theory, InlineData(1), InlineData("one")] public void Generic<T>(T value) => Probe.Ran(this, value);
}

[Collection("Store")]
public class Orders
{
    [Fact] public void Places() => Probe.Ran(this);
}

[Collection("Store")]
public class Refunds
{
    [Fact] public void Returns() => Probe.Ran(this);
}

[CollectionDefinition]
public class Warehouse;

[Collection<Warehouse>]
public class Picking
{
    [Fact] public void Picks() => Probe.Ran(this);
}

[Collection<Warehouse>]
public class Packing
{
    [Fact] public void Packs() => Probe.Ran(this);
}

[CollectionDefinition("Serial", DisableParallelization = true)]
public class SerialCollection;

[Collection("Serial")]
public class Migrations
{
    [Fact] public void Migrates() => Probe.Ran(this);
}

public sealed class ClassFixture : IDisposable
{
    public ClassFixture() => Probe.FailOn("class-setup");
    public void Dispose() => Probe.FailOn("class-cleanup");
}

public class Fixtures : IClassFixture<ClassFixture>
{
    [Fact] public void First() => Probe.Ran(this);
    [Fact] public void Second() => Probe.Ran(this);
}

public class Faults
{
    [Fact] public void Bystander() => Probe.Ran(this);
    [Fact] public void Crashes() { Probe.Ran(this); Probe.CrashOn("crash"); }
    [Fact] public void Flakes() { Probe.Ran(this); Probe.FailOn("flake"); }
    [Fact] public void Hangs() { Probe.Ran(this); Probe.HangOn("hang"); }

    [Fact]
    public void Deadlocks()
    {
        Probe.Ran(this);
        if (!Probe.Has("deadlock"))
            return;
        object left = new(), right = new();
        using var bothHoldOne = new Barrier(2);
        new Thread(() => TakeBothLocks(right, left, bothHoldOne)) { IsBackground = true }.Start();
        TakeBothLocks(left, right, bothHoldOne);
    }

    static void TakeBothLocks(object first, object second, Barrier bothHoldOne)
    {
        lock (first)
        {
            bothHoldOne.SignalAndWait();
            lock (second) { }
        }
    }
}
