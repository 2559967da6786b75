using Xunit;
using Xunit.Sdk;
using Xunit.v3;

[assembly: TestCollectionOrderer(typeof(Order.ByName))]

namespace Order;

/// <summary>xUnit's own order changes with the path of the checkout.</summary>
public class ByName : ITestCollectionOrderer
{
    public IReadOnlyCollection<T> OrderTestCollections<T>(IReadOnlyCollection<T> collections)
        where T : ITestCollection
    {
        World.Coming = [.. collections.Select(collection => collection.TestCollectionDisplayName)];
        return [.. collections.OrderBy(collection => collection.TestCollectionDisplayName, StringComparer.Ordinal)];
    }
}
